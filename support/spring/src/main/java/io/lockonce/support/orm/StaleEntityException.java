package io.lockonce.support.orm;

/** An entity is older than its row, and reloading it would discard changes that have not been written. */
public final class StaleEntityException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    StaleEntityException(String entity) {
        super("an entity " + entity + " that was loaded earlier has since been changed by someone else, and cannot be"
                + " reloaded without losing unsaved changes");
    }
}

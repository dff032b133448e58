package io.lockonce.idempotent;

/** The call is a duplicate, and its operation has {@link OnDuplicate#REJECT}. It has not run. */
public class IdempotencyDuplicateException extends IdempotencyException {

    private static final long serialVersionUID = 1;

    private final boolean completed;

    /** Creates the exception. */
    public IdempotencyDuplicateException(String message, boolean completed) {
        super(Reason.DUPLICATE, message, null);
        this.completed = completed;
    }

    /** Tells whether the first call has completed. If not, it is still running, and may yet fail. */
    public boolean firstCallCompleted() {
        return completed;
    }
}

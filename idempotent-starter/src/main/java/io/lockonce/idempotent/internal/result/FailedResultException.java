package io.lockonce.idempotent.internal.result;

/** Thrown by a {@link ResultFormat} that finds out while writing a result that the call has failed. */
public final class FailedResultException extends RuntimeException {

    private static final long serialVersionUID = 1;

    /** Makes the signal, which never reaches the caller. */
    public FailedResultException() {
        super(null, null, false, false);
    }
}

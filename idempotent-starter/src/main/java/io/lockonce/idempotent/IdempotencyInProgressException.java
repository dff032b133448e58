package io.lockonce.idempotent;

/** The first call was still running when the wait ended. It may yet fail, so this one must be tried again. */
public class IdempotencyInProgressException extends IdempotencyException {

    private static final long serialVersionUID = 1;

    /** Creates the exception. */
    public IdempotencyInProgressException(String message) {
        super(Reason.IN_PROGRESS, message, null);
    }
}

package io.lockonce.idempotent;

/** The key has been used with another payload, or by another user. The call has not run. */
public class IdempotencyConflictException extends IdempotencyException {

    private static final long serialVersionUID = 1;

    /** Creates the exception. */
    public IdempotencyConflictException(String message) {
        super(Reason.CONFLICT, message, null);
    }
}

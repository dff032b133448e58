package io.lockonce.idempotent;

/** The operation is scoped by user, and the user is unknown. The call has not run. */
public class IdempotencyCallerException extends IdempotencyException {

    private static final long serialVersionUID = 1;

    /** Creates the exception. */
    public IdempotencyCallerException(String message) {
        super(Reason.UNKNOWN_CALLER, message, null);
    }
}

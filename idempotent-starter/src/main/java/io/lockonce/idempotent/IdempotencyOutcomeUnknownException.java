package io.lockonce.idempotent;

/**
 * Either an earlier call has crashed or failed, and {@link UnknownOutcome#REJECT} keeps this one from running; or this
 * one has lost its lease, so that another may have run as well; or one of its {@linkplain IdempotentCall steps}
 * has an unknown outcome, or a result that cannot be read.
 */
public class IdempotencyOutcomeUnknownException extends IdempotencyException {

    private static final long serialVersionUID = 1;

    /** Creates the exception. */
    public IdempotencyOutcomeUnknownException(String message) {
        super(Reason.OUTCOME_UNKNOWN, message, null);
    }

    /** Creates the exception with a more specific reason. */
    public IdempotencyOutcomeUnknownException(Reason reason, String message) {
        super(reason, message, null);
    }
}

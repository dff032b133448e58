package io.lockonce.idempotent;

/** Other transitions must come before this one. Keep the event, and try it again after the ones behind it. */
public class EarlyTransitionException extends ChangeRefusedException {
    private static final long serialVersionUID = 1;

    /** Creates the exception. */
    public EarlyTransitionException(String message) {
        super(Reason.EARLY_TRANSITION, message);
    }
}

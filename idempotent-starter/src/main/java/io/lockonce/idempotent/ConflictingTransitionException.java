package io.lockonce.idempotent;

/** The row can no longer reach the state, as when a cancelled order is paid. Trying again will not help. */
public class ConflictingTransitionException extends ChangeRefusedException {
    private static final long serialVersionUID = 1;

    /** Creates the exception. */
    public ConflictingTransitionException(String message) {
        super(Reason.CONFLICTING_TRANSITION, message);
    }
}

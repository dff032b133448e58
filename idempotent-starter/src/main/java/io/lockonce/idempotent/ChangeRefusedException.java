package io.lockonce.idempotent;

/** The row is not in a state or version that allows the change. The work has not run. */
public abstract class ChangeRefusedException extends IdempotencyException {
    private static final long serialVersionUID = 1;

    ChangeRefusedException(Reason reason, String message) {
        super(reason, message, null);
    }
}

package io.lockonce.idempotent;

/** No row matches the id and the conditions. For an event, the one that creates the row may still be on its way. */
public class MissingRowException extends ChangeRefusedException {
    private static final long serialVersionUID = 1;

    /** Creates the exception. */
    public MissingRowException(String message) {
        super(Reason.MISSING_ROW, message);
    }
}

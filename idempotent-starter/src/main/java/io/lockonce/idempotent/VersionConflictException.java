package io.lockonce.idempotent;

import java.util.Locale;

/** The row's version is not the expected one. */
public class VersionConflictException extends ChangeRefusedException {
    private static final long serialVersionUID = 1;

    private final long expected;
    private final long actual;

    /** Creates the exception; {@code row} names the row, to begin the message. */
    public VersionConflictException(String row, long expected, long actual) {
        super(
                Reason.VERSION_CONFLICT,
                row + " is at version " + actual + ", but version " + expected + " was expected.");
        this.expected = expected;
        this.actual = actual;
    }

    /** Returns the version that the caller expected. */
    public long expected() {
        return expected;
    }

    /** Returns the version that the row had. */
    public long actual() {
        return actual;
    }

    /** In the text, <code>{0}</code> stands for the expected version and <code>{1}</code> for the actual one. */
    @Override
    public String getLocalizedMessage(Locale locale) {
        return super.getLocalizedMessage(locale)
                .replace("{0}", Long.toString(expected))
                .replace("{1}", Long.toString(actual));
    }
}

package io.lockonce.support.messaging;

/** Carries an exception past a framework's code that catches every exception. Lockonce always catches it again. */
public final class Escape extends Error {
    private static final long serialVersionUID = 1;

    private final Exception carried;

    /** Takes the exception to carry. */
    public Escape(Exception carried) {
        super(carried);
        this.carried = carried;
    }

    /** Returns the exception that it carries. */
    public Exception carried() {
        return carried;
    }
}

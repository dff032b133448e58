package io.lockonce.support.selfcall;

/**
 * When a call runs, relative to the method that has set it up.
 *
 * @param recipient what a callback or the bean was handed to, or an empty string
 */
record Handover(Timing timing, String recipient) {

    static final Handover NONE = new Handover(Timing.NOW, "");

    /** From the earliest to the latest. */
    enum Timing {
        /** On the caller's thread, before it returns. */
        NOW,
        /** As part of a future or publisher that the caller may return. */
        WITH_RESULT,
        /** At any time, on any thread. */
        LATER
    }

    Handover then(Handover next) {
        return next.timing.compareTo(timing) > 0 ? next : this;
    }
}

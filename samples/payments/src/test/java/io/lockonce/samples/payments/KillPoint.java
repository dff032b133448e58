package io.lockonce.samples.payments;

/**
 * Where a payment can be when its JVM is killed. Inside a local step or the listener, the writes are done and not yet
 * committed.
 */
enum KillPoint {
    BEFORE_RESERVE,
    INSIDE_RESERVE,
    AFTER_RESERVE,
    BEFORE_CHARGE,
    /** The step has begun, and its request has not been sent. */
    ENTERING_CHARGE,
    /** The provider has charged, and that is not yet recorded. */
    INSIDE_CHARGE,
    AFTER_CHARGE,
    BEFORE_BOOK,
    INSIDE_BOOK,
    AFTER_BOOK,
    BEFORE_RELEASE,
    INSIDE_RELEASE,
    AFTER_RELEASE,
    INSIDE_LISTENER,
    /** The listener has committed, and the outbox does not know yet. */
    AFTER_LISTENER;

    boolean needsDeclinedCard() {
        return name().endsWith("_RELEASE");
    }

    /** Returns the line that the application prints when the order has stopped here. */
    String reachedBy(String order) {
        return "Order " + order + " waits to be killed at " + this + ".";
    }
}

package io.lockonce.support.messaging.kafka;

/** Carries an exception past code of Spring Kafka's that catches every exception. Lockonce always catches it again. */
final class Escape extends Error {
    private static final long serialVersionUID = 1;

    private final Exception carried;

    Escape(Exception carried) {
        super(carried);
        this.carried = carried;
    }

    Exception carried() {
        return carried;
    }
}

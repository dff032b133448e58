package io.lockonce.support.messaging;

/** Tells a container of a listener that returned although its work failed. The message would otherwise be consumed. */
final class ListenerFailedException extends RuntimeException {

    private static final long serialVersionUID = 1;

    ListenerFailedException(String listener) {
        super(listener + " returned a failure or was rolled back, so its message has not taken effect.");
    }
}

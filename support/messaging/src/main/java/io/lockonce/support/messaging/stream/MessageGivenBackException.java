package io.lockonce.support.messaging.stream;

/** Marks a message that must go back to the broker, past the binding's error handling. */
final class MessageGivenBackException extends RuntimeException {

    private static final long serialVersionUID = 1;

    MessageGivenBackException(Throwable cause) {
        super("A message has not taken effect. The broker will deliver it again.", cause);
    }
}

package io.lockonce.redis;

/** The server is there, and another connection to it may do better in a moment. */
final class TransientFailure extends IllegalStateException {

    private static final long serialVersionUID = 1L;

    TransientFailure(String message) {
        super(message);
    }

    static TransientFailure connectionClosed() {
        return new TransientFailure("The connection to Redis was closed");
    }
}

package io.lockonce.redis;

/** The server answers, but is set up in a way that would break a promise. It stops an application's start-up. */
final class UnfitServerException extends IllegalArgumentException {

    private static final long serialVersionUID = 1L;

    UnfitServerException(String message) {
        super(message);
    }
}

package io.lockonce.redis;

/** The server's settings are unsafe for locks or records. This stops an application's start-up. */
final class UnfitServerException extends IllegalArgumentException {

    private static final long serialVersionUID = 1L;

    UnfitServerException(String message) {
        super(message);
    }
}

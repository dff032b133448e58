package io.lockonce.redis;

/** The server is unsafe for locks or records, or cannot keep them. This stops an application's start-up. */
final class UnfitServerException extends IllegalArgumentException {

    private static final long serialVersionUID = 1L;

    UnfitServerException(String message) {
        super(message);
    }
}

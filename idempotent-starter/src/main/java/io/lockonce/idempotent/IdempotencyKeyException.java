package io.lockonce.idempotent;

import org.jspecify.annotations.Nullable;

/** The key or token is missing, malformed, unknown or expired. The call has not run. */
public class IdempotencyKeyException extends IdempotencyException {

    private static final long serialVersionUID = 1;

    /** Creates the exception; the cause may be null. */
    public IdempotencyKeyException(String message, @Nullable Throwable cause) {
        super(Reason.INVALID_KEY, message, cause);
    }

    /** Creates the exception with a more specific reason. */
    public IdempotencyKeyException(Reason reason, String message) {
        super(reason, message, null);
    }
}

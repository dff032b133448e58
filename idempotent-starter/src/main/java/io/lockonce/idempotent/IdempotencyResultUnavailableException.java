package io.lockonce.idempotent;

import org.jspecify.annotations.Nullable;

/**
 * The first call completed, so this one has not run, but there is no result to give: it could not be stored or read
 * back, or the call committed in spite of an exception.
 */
public class IdempotencyResultUnavailableException extends IdempotencyException {

    private static final long serialVersionUID = 1;

    /** Creates the exception; the cause may be null. */
    public IdempotencyResultUnavailableException(String message, @Nullable Throwable cause) {
        super(Reason.RESULT_UNAVAILABLE, message, cause);
    }
}

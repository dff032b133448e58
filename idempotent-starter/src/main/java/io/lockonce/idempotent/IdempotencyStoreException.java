package io.lockonce.idempotent;

import org.jspecify.annotations.Nullable;

/** The store failed. The call has not run, or has been rolled back, and can be tried again. */
public class IdempotencyStoreException extends IdempotencyException {

    private static final long serialVersionUID = 1;

    /** Creates the exception; the cause may be null. */
    public IdempotencyStoreException(String message, @Nullable Throwable cause) {
        super(Reason.STORE_FAILED, message, cause);
    }
}

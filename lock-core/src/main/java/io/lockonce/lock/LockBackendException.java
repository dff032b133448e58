package io.lockonce.lock;

import io.lockonce.lock.LockException.Reason;
import org.jspecify.annotations.Nullable;

/** The store refused the request, or did not answer within the wait. The work has not run. */
public class LockBackendException extends LockException {

    private static final long serialVersionUID = 1;

    /** Creates the exception; the cause may be null. */
    public LockBackendException(String message, @Nullable Throwable cause) {
        super(Reason.STORE_FAILED, null, message, cause);
    }

    /** Creates the exception for a key. */
    public LockBackendException(String key, String message, @Nullable Throwable cause) {
        super(Reason.STORE_FAILED, key, message, cause);
    }
}

package io.lockonce.lock;

import io.lockonce.lock.LockException.Reason;
import org.jspecify.annotations.Nullable;

/**
 * The lock was lost, or could no longer be trusted, while the work ran, so another holder may have entered. An open
 * transaction is rolled back; any other effects of the work remain.
 */
public class LockLostException extends LockException {

    private static final long serialVersionUID = 1;

    /** Creates the exception; the cause, if any, is what the interrupted work threw. */
    public LockLostException(String message, @Nullable Throwable cause) {
        super(Reason.LOST, null, message, cause);
    }

    /** Creates the exception for a key. */
    public LockLostException(String key, String message, @Nullable Throwable cause) {
        super(Reason.LOST, key, message, cause);
    }
}

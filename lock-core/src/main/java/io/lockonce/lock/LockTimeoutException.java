package io.lockonce.lock;

import io.lockonce.lock.LockException.Reason;

/**
 * The lock stayed taken for the whole wait, or too many threads were waiting already. The work has not run. The
 * message names the key, the wait and the holder's application and host, so give clients {@link
 * #getLocalizedMessage()}.
 */
public class LockTimeoutException extends LockException {

    private static final long serialVersionUID = 1;

    /** Creates the exception. */
    public LockTimeoutException(String message) {
        super(Reason.TIMED_OUT, null, message, null);
    }

    /** Creates the exception for a key. */
    public LockTimeoutException(Reason reason, String key, String message) {
        super(reason, key, message, null);
    }
}

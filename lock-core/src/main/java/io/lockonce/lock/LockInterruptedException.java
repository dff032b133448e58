package io.lockonce.lock;

import io.lockonce.lock.LockException.Reason;

/** The thread was interrupted before it had the lock. The work has not run, and the interrupt flag is still set. */
public class LockInterruptedException extends LockException {

    private static final long serialVersionUID = 1;

    /** Creates the exception. */
    public LockInterruptedException(String message) {
        super(Reason.INTERRUPTED, null, message, null);
    }

    /** Creates the exception for a key. */
    public LockInterruptedException(String key, String message) {
        super(Reason.INTERRUPTED, key, message, null);
    }
}

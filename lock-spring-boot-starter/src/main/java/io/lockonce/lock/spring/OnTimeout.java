package io.lockonce.lock.spring;

import io.lockonce.lock.LockTimeoutException;

/** What a {@link DistributedLock} method does when its lock stays taken for the whole wait. */
public enum OnTimeout {
    /** {@link #SKIP} if the method states {@link DistributedLock#minHold}, and otherwise {@link #THROW}. */
    DEFAULT,

    /** Throws a {@link LockTimeoutException}. */
    THROW,
    /**
     * Returns without running. The method must return {@code void}, an {@code Optional}, a future of one of those,
     * or a publisher. The result is then empty.
     */
    SKIP,
    /** Runs {@link DistributedLock#fallback} instead, without the lock. */
    FALLBACK
}

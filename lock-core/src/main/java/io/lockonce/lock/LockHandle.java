package io.lockonce.lock;

import io.lockonce.lock.internal.ownership.CurrentLock;
import java.util.List;

/**
 * One acquisition of a lock. Any thread may read it; only the thread that acquired it may close it, unless it is an
 * {@link AsyncLockHandle}.
 */
public interface LockHandle extends AutoCloseable {

    /**
     * Returns the lock of the innermost {@code @DistributedLock} method or {@link LockTemplate#execute} callback that
     * this thread is running.
     *
     * @throws IllegalStateException outside any such call
     */
    static LockHandle current() {
        return CurrentLock.get();
    }

    /** Returns the key that is locked, or the first of several. That of a segment is {@code key#segment}. */
    String key();

    /** Returns all the keys that are locked, sorted. */
    List<String> keys();

    /**
     * Returns the number of the segment that is locked, from 0.
     *
     * @throws IllegalStateException unless the request was for one segment
     */
    int segment();

    /**
     * Returns a positive number that is higher than that of every earlier holder of this key on this backend. A
     * resource that refuses lower tokens than it has seen is safe from a holder that was paused past its lease. The
     * tokens of holders that share a key are in no order among themselves.
     *
     * @throws IllegalStateException if several keys are locked, since each has its own
     */
    long fencingToken();

    /**
     * As {@link #fencingToken()}, for one of the {@link #keys}.
     *
     * @throws IllegalArgumentException for any other key
     */
    long fencingTokenOf(String key);

    /**
     * Tells whether this handle is open and its lock can still be trusted. It never asks the store, and once it is
     * false it stays false.
     */
    boolean isHeld();

    /**
     * Runs the listener once, on a shared background thread, if the lock is lost (or already was) while this handle is
     * open. The listener should not block.
     */
    void onLost(Runnable listener);

    /**
     * Ends this acquisition; a second call does nothing. The lock is released with the thread's last handle for the
     * key, or with the surrounding transaction. A release that fails is retried in the background and never thrown.
     *
     * @throws LockLostException if the lock was lost while this handle was open
     * @throws IllegalStateException on any thread but the one that acquired it
     */
    @Override
    void close();
}

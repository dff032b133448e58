package io.lockonce.lock.internal.ownership;

/** For integrations: what the calling thread holds, on any engine. */
public final class HeldLocks {

    private HeldLocks() {}

    /** Tells whether the thread, or its transaction, holds a lock. */
    public static boolean any() {
        return !ThreadLockState.all().isEmpty();
    }
}

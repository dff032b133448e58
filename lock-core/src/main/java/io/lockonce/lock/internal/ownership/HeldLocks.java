package io.lockonce.lock.internal.ownership;

import io.lockonce.lock.LockLostException;
import java.util.List;

/** For transaction managers: the locks that the calling thread holds, on any engine. */
public final class HeldLocks {

    private HeldLocks() {}

    /** Tells whether the thread, or its transaction, holds a lock. */
    public static boolean any() {
        return ThreadLockState.any();
    }

    /**
     * Checks the current thread's locks. From then until {@link #afterCompletion}, their loss does not interrupt it,
     * since an interrupted commit has an unknown outcome.
     *
     * @throws LockLostException if one is lost, in which case the transaction must roll back
     */
    public static void beforeCommit(Object transaction) {
        List<ThreadOwnership> ownerships = ThreadLockState.all();
        ownerships.forEach(ownership -> ownership.beginCommit(transaction));
        ownerships.forEach(ThreadOwnership::checkHeld);
    }

    /** Ends the commit or rollback. Work that goes on under a lock lost meanwhile is interrupted now. */
    public static void afterCompletion(Object transaction) {
        ThreadLockState.all().forEach(ownership -> ownership.endCommit(transaction));
    }
}

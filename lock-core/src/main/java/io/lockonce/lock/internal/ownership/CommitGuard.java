package io.lockonce.lock.internal.ownership;

import io.lockonce.lock.LockLostException;
import java.util.List;

/** For transaction managers: brackets a commit made by a thread that may hold locks, on any engine. */
public final class CommitGuard {

    private CommitGuard() {}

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

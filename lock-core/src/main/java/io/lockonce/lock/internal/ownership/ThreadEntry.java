package io.lockonce.lock.internal.ownership;

import io.lockonce.lock.AsyncLockHandle;
import io.lockonce.lock.LockCallback;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.internal.keys.AcquiredKeys;
import java.util.Optional;

/** Lets a thread work under a lock that belongs to no thread. */
public final class ThreadEntry {

    private ThreadEntry() {}

    /**
     * Runs the work as if this thread had taken the lock, which has one key: a commit checks the lock, a transaction
     * around the call keeps it, and a loss interrupts the thread. A handle that is not an engine's gets none of that.
     *
     * @param shown what the work gets as its handle
     */
    public static <E extends Throwable> void run(AsyncLockHandle lock, LockHandle shown, LockCallback<?, E> work)
            throws E {
        if (!(lock instanceof AsyncHandle own)) {
            CurrentLock.during(shown, work);
            return;
        }
        AcquiredKeys acquired = own.allAcquired.get(0);
        ThreadLocks threadLocks = own.threadLocks;
        LockRequest request = LockRequest.of(lock.key());
        ThreadHandle handle;
        if (ThreadLockState.find(acquired.driver(), lock.key()) != null) {
            handle = threadLocks.acquire(acquired.driver(), request, false);
        } else if (acquired.retain()) {
            handle = threadLocks.open(request, acquired);
        } else {
            throw new IllegalStateException(lock + " has been closed.");
        }
        ThreadLocks.run(handle, same -> Optional.ofNullable(CurrentLock.during(shown, work)));
        handle.closeQuietly();
    }
}

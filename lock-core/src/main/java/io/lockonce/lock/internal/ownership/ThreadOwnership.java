package io.lockonce.lock.internal.ownership;

import io.lockonce.lock.LockRequest;
import io.lockonce.lock.internal.keys.AcquiredKeys;
import io.lockonce.lock.spi.TransactionHook;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One thread's use of the acquired keys. It lasts while a handle is open or a transaction has taken it over. */
final class ThreadOwnership implements TransactionHook.EndedHold, AcquiredKeys.Watcher {

    private final ThreadLockState thread = ThreadLockState.current();
    private final AcquiredKeys acquired;
    private final TransactionHook transactions;
    private final boolean interruptOnLoss;
    private final boolean lockingReads;

    // Guarded by thread.
    private List<ThreadHandle> handles = List.of();
    private boolean inTransaction;
    private boolean interrupting;
    private boolean ended;
    private @Nullable Object committing;

    ThreadOwnership(AcquiredKeys acquired, TransactionHook transactions, boolean interruptOnLoss, LockRequest request) {
        this.acquired = acquired;
        this.transactions = transactions;
        this.interruptOnLoss = interruptOnLoss;
        lockingReads = request.lockingReads();
    }

    /** Takes over one use of the acquired keys, even if it throws, and enters it with the handle. */
    void begin(LockRequest request, ThreadHandle handle) {
        thread.add(this);
        try {
            transactions.afterFirstAcquisition(request);
            // The thread may have been paused since it got the lock. Work must not start on a lock that is gone.
            checkHeld();
        } catch (RuntimeException | Error e) {
            release();
            throw e;
        }
        handle.enter(this);
        acquired.watch(this);
    }

    boolean open(ThreadHandle handle) {
        synchronized (thread) {
            if (ended) {
                return false;
            }
            handles = AbstractHandle.plus(handles, handle);
        }
        // A loss announced just before the handle was added has missed it.
        if (!acquired.isHeld()) {
            announceLoss();
        }
        return true;
    }

    AcquiredKeys acquired() {
        return acquired;
    }

    /** Tells whether it was taken with {@code lockingReads}. A nested call without that still needs the check. */
    boolean skippedSnapshotCheck() {
        return lockingReads;
    }

    /** Tells whether the thread has left the lock to asynchronous work, and only its transaction keeps this hold. */
    boolean isLeftToAsyncWork() {
        synchronized (thread) {
            return handles.isEmpty() && !ended && !acquired.hasOneUser();
        }
    }

    boolean isInterrupting() {
        synchronized (thread) {
            return interrupting;
        }
    }

    @Override
    public void checkHeld() {
        acquired.checkHeld();
    }

    @Override
    public void announceLoss() {
        List<ThreadHandle> open;
        synchronized (thread) {
            open = List.copyOf(handles);
            if (interruptOnLoss && !open.isEmpty() && committing == null && !interrupting) {
                interrupting = true;
                thread.interrupt();
            }
        }
        open.forEach(ThreadHandle::announceLoss);
    }

    void beginCommit(Object transaction) {
        synchronized (thread) {
            if (committing == null) {
                committing = transaction;
            }
        }
    }

    void endCommit(Object transaction) {
        synchronized (thread) {
            if (!transaction.equals(committing)) {
                return;
            }
            committing = null;
        }
        if (!acquired.isHeld()) {
            announceLoss();
        }
    }

    @Nullable
    ThreadHandle lastHandleOfView(String key) {
        synchronized (thread) {
            for (int i = handles.size() - 1; i >= 0; i--) {
                if (handles.get(i).belongsToView() && handles.get(i).key().equals(key)) {
                    return handles.get(i);
                }
            }
            return null;
        }
    }

    void close(ThreadHandle handle, boolean mayHaveWritten) {
        synchronized (thread) {
            if (handles.size() > 1) {
                handles.remove(handles.lastIndexOf(handle));
                return;
            }
            handles = List.of();
            if (interrupting) {
                interrupting = false;
                thread.withdrawInterrupt();
            }
            // The transaction that has it is this one or an outer one, so it cannot complete too soon.
            if (inTransaction) {
                return;
            }
            inTransaction = true;
        }
        boolean takenOver = false;
        try {
            takenOver = mayHaveWritten && transactions.takeOver(this);
        } finally {
            if (!takenOver) {
                release();
            }
        }
    }

    @Override
    public void release() {
        synchronized (thread) {
            inTransaction = false;
            if (ended || !handles.isEmpty()) {
                return;
            }
            ended = true;
            thread.remove(this);
        }
        acquired.release().join();
    }
}

package io.lockonce.lock.engine;

import io.lockonce.lock.LockRequest;
import io.lockonce.lock.spi.TransactionHook;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One thread's use of a grant. It lasts while a handle is open or a transaction has taken it over. */
final class Hold implements TransactionHook.EndedHold, Grant.Watcher {

    private final ThreadHolds thread = ThreadHolds.current();
    private final Grant grant;
    private final TransactionHook transactions;
    private final boolean lockingReads;

    // Guarded by thread.
    private List<Handle> handles = List.of();
    private boolean inTransaction;
    private boolean interrupting;
    private boolean ended;
    private @Nullable Object committing;

    private Hold(Grant grant, TransactionHook transactions, boolean lockingReads) {
        this.grant = grant;
        this.transactions = transactions;
        this.lockingReads = lockingReads;
    }

    /** Takes over one use of the grant, even if it throws, and enters it with the handle. */
    static void begin(Grant grant, TransactionHook transactions, LockRequest request, Handle handle) {
        Hold hold = new Hold(grant, transactions, request.lockingReads());
        hold.thread.add(hold);
        try {
            transactions.afterFirstAcquisition(request);
            // The thread may have been paused since the grant. Work must not start on a lock that is gone.
            hold.checkHeld();
        } catch (RuntimeException | Error e) {
            hold.release();
            throw e;
        }
        handle.enter(hold);
        grant.watch(hold);
    }

    boolean open(Handle handle) {
        synchronized (thread) {
            if (ended) {
                return false;
            }
            handles = GrantHandle.plus(handles, handle);
        }
        // A loss announced just before the handle was added has missed it.
        if (!grant.isHeld()) {
            announceLoss();
        }
        return true;
    }

    Grant grant() {
        return grant;
    }

    /** Tells whether it was taken without the check for an older snapshot, which later entries may still need. */
    boolean mayFollowSnapshot() {
        return lockingReads;
    }

    /** Tells whether the thread has left the lock to asynchronous work, and only its transaction keeps this hold. */
    boolean isLent() {
        synchronized (thread) {
            return handles.isEmpty() && !ended && !grant.hasOneUser();
        }
    }

    boolean isInterrupting() {
        synchronized (thread) {
            return interrupting;
        }
    }

    @Override
    public void checkHeld() {
        grant.checkHeld();
    }

    @Override
    public void announceLoss() {
        List<Handle> open;
        synchronized (thread) {
            open = List.copyOf(handles);
            if (grant.driver().settings.interruptOnLoss() && !open.isEmpty() && committing == null && !interrupting) {
                interrupting = true;
                thread.interrupt();
            }
        }
        open.forEach(Handle::announceLoss);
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
        if (!grant.isHeld()) {
            announceLoss();
        }
    }

    @Nullable
    Handle lastHandleOfView(String key) {
        synchronized (thread) {
            for (int i = handles.size() - 1; i >= 0; i--) {
                if (handles.get(i).belongsToView() && handles.get(i).key().equals(key)) {
                    return handles.get(i);
                }
            }
            return null;
        }
    }

    void close(Handle handle, boolean mayHaveWritten) {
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
        grant.release().join();
    }
}

package io.lockonce.lock.internal.ownership;

import io.lockonce.lock.LockCallback;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.internal.acquisition.BackendDriver;
import io.lockonce.lock.internal.keys.AcquiredKeys;
import io.lockonce.lock.internal.keys.AllKeys;
import io.lockonce.lock.internal.keys.PendingRequest;
import io.lockonce.lock.internal.request.LockFailures;
import io.lockonce.lock.internal.request.ResolvedRequest;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.TransactionHook;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;

/** Locks that belong to the calling thread, which blocks to get them and re-enters those that it has. */
public record ThreadLocks(TransactionHook transactions, boolean interruptOnLoss) {

    public <T, E extends Throwable> T execute(BackendDriver driver, LockRequest request, LockCallback<T, E> callback)
            throws E {
        ThreadHandle handle = acquire(driver, request, true);
        T result = run(handle, callback);
        handle.close();
        return result;
    }

    public LockHandle acquire(BackendDriver driver, LockRequest request) {
        return acquire(driver, request, true);
    }

    ThreadHandle acquire(BackendDriver driver, LockRequest request, boolean interruptible) {
        ResolvedRequest resolved = driver.resolve(request, Thread.currentThread());
        ThreadHandle handle = new ThreadHandle(request, driver.scheduler());
        try {
            List<String> missing = reenter(handle, driver, request, resolved);
            AcquiredKeys won = null;
            if (!missing.isEmpty()) {
                won = await(request, interruptible, () -> AllKeys.begin(driver, resolved, missing));
                new ThreadOwnership(won, transactions, interruptOnLoss, request).begin(request, handle);
                handle.allAcquired.forEach(AcquiredKeys::checkHeld);
            }
            handle.startLimits(request, won);
            return handle;
        } catch (RuntimeException | Error e) {
            handle.closeAfter(e);
            throw e;
        }
    }

    /** Returns the keys that the thread does not hold. */
    private List<String> reenter(
            ThreadHandle handle, BackendDriver driver, LockRequest request, ResolvedRequest resolved) {
        List<String> missing = new ArrayList<>(1);
        for (String key : handle.keys()) {
            ThreadOwnership ownership = ThreadLockState.find(driver, key);
            if (ownership != null && !handle.allAcquired.contains(ownership.acquired())) {
                ownership.acquired().checkCovers(key, resolved);
                if (ownership.isLeftToAsyncWork() && ownership.acquired().limit() != Claim.READER) {
                    throw LockFailures.heldByCaller(key);
                }
                if (ownership.skippedSnapshotCheck() && !request.lockingReads()) {
                    transactions.beforeFirstAcquisition(request);
                }
                ownership.checkHeld();
            }
            if (ownership == null || !handle.enter(ownership)) {
                missing.add(key);
            }
        }
        return missing;
    }

    AcquiredKeys await(LockRequest request, boolean interruptible, Supplier<PendingRequest> begin) {
        if (interruptible && Thread.currentThread().isInterrupted()) {
            throw LockFailures.interrupted(request.key());
        }
        transactions.beforeFirstAcquisition(request);
        PendingRequest pendingRequest = begin.get();
        try {
            return (interruptible
                            ? pendingRequest.outcome().get()
                            : pendingRequest.outcome().join())
                    .get();
        } catch (InterruptedException e) {
            pendingRequest.abandon();
            Thread.currentThread().interrupt();
            throw LockFailures.interrupted(request.key());
        } catch (ExecutionException e) {
            throw new AssertionError("The outcome is only ever completed normally", e);
        }
    }

    /** Makes one use of the acquired keys the thread's, even if this throws. */
    ThreadHandle open(LockRequest request, AcquiredKeys acquired) {
        ThreadHandle handle = new ThreadHandle(request, acquired.driver().scheduler());
        new ThreadOwnership(acquired, transactions, interruptOnLoss, request).begin(request, handle);
        return handle;
    }

    /** Runs the callback, and closes the handle only if it throws. */
    static <T, E extends Throwable> T run(ThreadHandle handle, LockCallback<T, E> callback) throws E {
        try {
            return CurrentLock.during(handle, callback);
        } catch (Throwable failure) {
            handle.closeAfter(failure);
            throw failure;
        }
    }
}

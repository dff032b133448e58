package io.lockonce.lock.engine;

import io.lockonce.lock.LockCallback;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.TransactionHook;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;

/** Locks that belong to the calling thread, which blocks to get them and re-enters those that it has. */
final class ThreadLocks {

    private final TransactionHook transactions;

    ThreadLocks(TransactionHook transactions) {
        this.transactions = transactions;
    }

    Handle acquire(BackendDriver driver, LockRequest request, boolean interruptible) {
        Terms terms = Terms.of(driver, request, Thread.currentThread());
        Handle handle = new Handle(request, driver.scheduler);
        try {
            List<String> missing = reenter(handle, request, terms);
            Grant won = null;
            if (!missing.isEmpty()) {
                won = await(request, interruptible, () -> AllKeys.begin(terms, missing));
                Hold.begin(won, transactions, request, handle);
                handle.grants.forEach(Grant::checkHeld);
            }
            handle.startLimits(request, won);
            return handle;
        } catch (RuntimeException | Error e) {
            LockLostException loss = handle.closeAfter(e);
            if (loss != null) {
                throw loss;
            }
            throw e;
        }
    }

    /** Returns the keys that the thread does not hold. */
    private List<String> reenter(Handle handle, LockRequest request, Terms terms) {
        List<String> missing = new ArrayList<>(1);
        for (String key : handle.keys()) {
            Hold hold = ThreadHolds.find(terms.driver(), key);
            if (hold != null && !handle.grants.contains(hold.grant())) {
                hold.grant().checkCovers(key, terms);
                if (hold.isLent() && hold.grant().limit() != Claim.READER) {
                    throw Failures.heldByCaller(key);
                }
                if (hold.mayFollowSnapshot() && !request.lockingReads()) {
                    transactions.beforeFirstAcquisition(request);
                }
                hold.checkHeld();
            }
            if (hold == null || !handle.enter(hold)) {
                missing.add(key);
            }
        }
        return missing;
    }

    Grant await(LockRequest request, boolean interruptible, Supplier<Pursuit> begin) {
        if (interruptible && Thread.currentThread().isInterrupted()) {
            throw Failures.interrupted(request.key());
        }
        transactions.beforeFirstAcquisition(request);
        Pursuit pursuit = begin.get();
        try {
            return (interruptible ? pursuit.outcome().get() : pursuit.outcome().join()).get();
        } catch (InterruptedException e) {
            pursuit.abandon();
            Thread.currentThread().interrupt();
            throw Failures.interrupted(request.key());
        } catch (ExecutionException e) {
            throw new AssertionError("The outcome is only ever completed normally", e);
        }
    }

    /** Makes one use of the grant the thread's, even if this throws. */
    Handle open(LockRequest request, Grant grant) {
        Handle handle = new Handle(request, grant.driver().scheduler);
        Hold.begin(grant, transactions, request, handle);
        return handle;
    }

    /** Runs the callback, and closes the handle only if it throws. */
    static <T, E extends Throwable> T run(Handle handle, LockCallback<T, E> callback) throws E {
        try {
            return CurrentLock.during(handle, callback);
        } catch (Throwable failure) {
            LockLostException loss = handle.closeAfter(failure);
            if (loss != null) {
                throw loss;
            }
            throw failure;
        }
    }
}

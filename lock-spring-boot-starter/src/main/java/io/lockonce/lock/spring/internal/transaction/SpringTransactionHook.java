package io.lockonce.lock.spring.internal.transaction;

import io.lockonce.internal.Keys;
import io.lockonce.lock.LockException;
import io.lockonce.lock.LockException.Reason;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.internal.request.LockFailures;
import io.lockonce.lock.spi.TransactionHook;
import io.lockonce.lock.spring.internal.advice.SuspendingCall;
import io.lockonce.support.orm.OrmSessions;
import io.lockonce.support.orm.StaleEntityException;
import io.lockonce.support.transaction.TrackedTransaction;
import io.lockonce.support.transaction.TransactionTracker;
import java.sql.SQLException;

/**
 * Ties locks to Spring's transactions. It is public only so that every engine finds it as a service.
 *
 * <p>A lock that is closed inside a transaction stays held until that completes. A lock is refused inside a transaction
 * that has a snapshot, which could be older than the last holder's commit. For the same reason, what an ORM has
 * cached is brought up to date once the lock is held.
 */
public final class SpringTransactionHook implements TransactionHook {

    /** Creates the hook, which has no state. */
    public SpringTransactionHook() {}

    @Override
    public void beforeFirstAcquisition(LockRequest request) {
        if (request.lockingReads() || !mayStillRead() || SuspendingCall.covers(request)) {
            return;
        }
        try {
            String cure = SnapshotCheck.cureIfStale();
            if (cure != null) {
                throw LockFailures.staleSnapshot(request.key(), cure);
            }
        } catch (SQLException e) {
            throw new LockException(
                    Reason.STALE_SNAPSHOT,
                    request.key(),
                    "Lock " + Keys.quote(request.key()) + " was refused, because the transaction's isolation level"
                            + " could not be read.",
                    e);
        }
    }

    @Override
    public void afterFirstAcquisition(LockRequest request) {
        TransactionTracker.followThread();
        OrmSessions.bypassSecondLevel();
        if (request.lockingReads() && !SuspendingCall.isAcquiring()) {
            return;
        }
        try {
            OrmSessions.catchUp();
        } catch (StaleEntityException e) {
            throw new LockException(
                    Reason.STALE_ENTITY,
                    request.key(),
                    "Lock " + Keys.quote(request.key()) + " was refused: " + e.getMessage() + ". Take the lock before"
                            + " changing the entity.",
                    e);
        }
    }

    @Override
    public boolean takeOver(EndedHold hold) {
        for (TrackedTransaction outermost : TransactionTracker.active()) {
            if (outermost.runAtEnd(hold::release)) {
                if (outermost.manager() == null) {
                    // A manager that is not a bean has no CommitListener.
                    HoldsCheck.add(outermost, hold);
                }
                return true;
            }
        }
        return false;
    }

    private static boolean mayStillRead() {
        return TransactionTracker.active().stream().anyMatch(TrackedTransaction::isOpen);
    }
}

package io.lockonce.lock.spring.internal.advice;

import io.lockonce.internal.Keys;
import io.lockonce.lock.LockException;
import io.lockonce.lock.LockException.Reason;
import io.lockonce.lock.LockRequest;

/** The error for a lock inside a transaction that reads from a snapshot, whether blocking or reactive. */
public final class SnapshotRefusal {

    private SnapshotRefusal() {}

    /** Returns the exception that refuses the request. */
    public static LockException of(LockRequest request) {
        return new LockException(
                Reason.STALE_SNAPSHOT,
                request.key(),
                "Lock " + Keys.quote(request.key()) + " was refused inside a transaction at REPEATABLE READ or"
                        + " above, whose snapshot may be older than the last holder's commit. Take the lock before"
                        + " the transaction begins, use READ COMMITTED, or set lockingReads if the work reads only"
                        + " with SELECT ... FOR UPDATE.",
                null);
    }
}

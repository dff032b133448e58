package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.internal.lease.LeasedCall;
import io.lockonce.idempotent.internal.store.ClaimOutcome;
import io.lockonce.idempotent.internal.store.StoredRecord;
import org.jspecify.annotations.Nullable;

/** The result of one try to claim a record. */
sealed interface Attempt {

    record Ran(CallResult callResult) implements Attempt {}

    /** The call holds the record under a lease. It must now run its work, and complete or release the record. */
    record Claimed(LeasedCall running) implements Attempt {}

    /** Another call has the record. It is null if it cannot be read yet, as while that call's transaction is open. */
    record Taken(@Nullable StoredRecord record) implements Attempt {

        static Taken from(ClaimOutcome outcome) {
            return new Taken(outcome instanceof ClaimOutcome.Found found ? found.record() : null);
        }
    }
}

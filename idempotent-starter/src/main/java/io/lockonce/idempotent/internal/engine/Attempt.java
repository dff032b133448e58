package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.internal.lease.LeasedCall;
import io.lockonce.idempotent.internal.store.ClaimOutcome;
import io.lockonce.idempotent.internal.store.StoredRecord;
import org.jspecify.annotations.Nullable;

/** What came of one try: the work ran or may now begin, or another call has the key. */
sealed interface Attempt {

    record Ran(CallResult callResult) implements Attempt {}

    /** The call holds the record, and must settle it. */
    record Claimed(LeasedCall running) implements Attempt {}

    /** The record is null while its transaction is open. */
    record Taken(@Nullable StoredRecord record) implements Attempt {

        static Taken from(ClaimOutcome outcome) {
            return new Taken(outcome instanceof ClaimOutcome.Found found ? found.record() : null);
        }
    }
}

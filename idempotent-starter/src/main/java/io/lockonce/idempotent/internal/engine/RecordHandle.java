package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.internal.lease.LeaseManager;
import io.lockonce.idempotent.internal.store.CallProgress;
import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.idempotent.internal.store.StoredRecord;
import java.time.Duration;
import java.util.Optional;

/**
 * A record that has been looked up, to forget or resolve it. Each change applies only if the record still has the same
 * owner, so a call that has taken the key since is not affected.
 */
public final class RecordHandle {

    private static final StoredRecord UNCOMMITTED = new StoredRecord(0, KeyState.RUNNING, "", "", "", "");

    private final RecordStore store;
    private final String id;
    private final StoredRecord record;

    static Optional<RecordHandle> in(LeaseManager leases, String id) {
        RecordStore store = leases.store();
        Optional<StoredRecord> record = store.findAsCaller(id);
        if (record.isEmpty()) {
            // The transaction may commit between the two queries, so the record is read again.
            record = store.isClaimedInTransaction(id) ? Optional.of(UNCOMMITTED) : store.findAsCaller(id);
        }
        return record.filter(found -> !leases.isWithdrawn(found)).map(found -> new RecordHandle(store, id, found));
    }

    private RecordHandle(RecordStore store, String id, StoredRecord record) {
        this.store = store;
        this.id = id;
        this.record = record;
    }

    /** Returns the state that it was found in. */
    public KeyState state() {
        return record.state();
    }

    /** Tells whether it is unfinished and has steps. */
    public boolean hasSteps() {
        return CallProgress.hasSteps(record);
    }

    /** Deletes it, and tells whether it was still there. */
    public boolean delete() {
        return store.deleteAsCaller(id, record.owner());
    }

    /** Deletes it unless its call has completed after all, and tells whether the key now has no record. */
    public boolean deleteUnlessCompleted() {
        store.release(id, record.owner());
        return store.findAsCaller(id).isEmpty();
    }

    /** Tells whether its call is in a transaction that is still open, so that nothing else of it can be seen. */
    public boolean isInTransaction() {
        return record.equals(UNCOMMITTED);
    }

    /** Rolls back its call's transaction, and tells whether it had one that was still open. */
    public boolean abort() {
        return isInTransaction() && store.abortTransaction(id);
    }

    /** Completes it with the text of a stored result, and tells whether that is the result which it now has. */
    public boolean complete(String result, Duration retention) {
        return store.complete(id, record.owner(), result, IdempotencyEngine.bounded(retention))
                && store.find(id).filter(now -> now.result().equals(result)).isPresent();
    }
}

package io.lockonce.idempotent.engine;

import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.store.RecordStore;
import io.lockonce.idempotent.store.StoredRecord;
import java.time.Duration;

/**
 * A key's record as it was a moment ago. Each change names the call that owned it then, and so leaves alone any call
 * that has taken the key since.
 */
public final class LocatedRecord {

    private final RecordStore store;
    private final String id;
    private final StoredRecord record;

    LocatedRecord(RecordStore store, String id, StoredRecord record) {
        this.store = store;
        this.id = id;
        this.record = record;
    }

    /** Returns the state that it was found in. */
    public KeyState state() {
        return record.state();
    }

    /** Deletes it, and tells whether it was still there. */
    public boolean delete() {
        return store.delete(id, record.owner());
    }

    /** Deletes it unless its call has completed after all, and tells whether the key now has no record. */
    public boolean deleteUnlessCompleted() {
        store.release(id, record.owner());
        return store.find(id).isEmpty();
    }

    /** Completes it with the text of a stored result, and tells whether that is the result which it now has. */
    public boolean complete(String result, Duration retention) {
        return store.complete(id, record.owner(), result, IdempotencyEngine.bounded(retention))
                && store.find(id).filter(now -> now.result().equals(result)).isPresent();
    }
}

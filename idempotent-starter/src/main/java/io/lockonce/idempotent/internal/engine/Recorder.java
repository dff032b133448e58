package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.internal.store.RecordStore;

/** Writes a call's record, either in its transaction or under a lease. It is chosen once for each method. */
public sealed interface Recorder permits TransactionRecorder, LeaseRecorder {

    /** Claims the key and runs the work. {@code contended} says that another call had the key a moment ago. */
    Attempt attempt(PreparedCall call, boolean contended);

    /** Returns where the record is. */
    RecordStore store();
}

package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.idempotent.internal.store.StoredRecord;
import java.util.function.Predicate;

/**
 * One submit's place among its user's requests to an operation. Only a repeat of the last is a double submit, so a note
 * names that one. Each payload has a record of its own, so that different requests do not wait for each other.
 */
final class SubmitHistory {

    private final PreparedCall call;
    private final Recorder recorder;

    /** Tells the record of an equal request that another has followed. It may have been running when this arrived. */
    private Predicate<StoredRecord> superseded;

    private SubmitHistory(PreparedCall call, Recorder recorder, Predicate<StoredRecord> superseded) {
        this.call = call;
        this.recorder = recorder;
        this.superseded = superseded;
    }

    /** Makes the call its user's last. */
    static SubmitHistory arrive(PreparedCall call, Recorder recorder, String noteId) {
        RecordStore store = recorder.store();
        String id = call.claim().id();
        boolean inTransaction = recorder instanceof TransactionRecorder;
        // In this order: a run that has begun by now wrote its note before that.
        boolean hidden = inTransaction && store.isClaimedInTransaction(id);
        StoredRecord earlier = (inTransaction ? store.findAsCaller(id) : store.find(id)).orElse(null);
        // Format 1 was written without a note.
        boolean followed = (hidden || (earlier != null && earlier.format() > 1))
                && store.find(noteId).filter(last -> !last.result().equals(id)).isPresent();
        SubmitHistory history = new SubmitHistory(
                call,
                recorder,
                found -> followed && (earlier == null || found.owner().equals(earlier.owner())));
        if (followed && earlier != null && earlier.state() == KeyState.COMPLETED) {
            // Before the note, or this call's own duplicate could replay it.
            history.delete(earlier);
        }
        store.put(noteId, id, call.retention());
        return history;
    }

    /** Tries the call. The id does not tell every two requests apart, so another's finished record makes way. */
    Attempt attempt(boolean contended) {
        Attempt attempt = recorder.attempt(call, contended);
        StoredRecord found = attempt instanceof Attempt.Taken taken ? taken.record() : null;
        boolean finished = found != null
                && (found.state() == KeyState.COMPLETED
                        || (found.state() == KeyState.OUTCOME_UNKNOWN
                                && call.claim().rerun()));
        if (found == null || !finished || (call.isSameRequest().test(found) && !superseded.test(found))) {
            return attempt;
        }
        superseded = record -> false;
        delete(found);
        Attempt again = recorder.attempt(call, true);
        return again instanceof Attempt.Taken ? new Attempt.Taken(null) : again;
    }

    private void delete(StoredRecord record) {
        if (recorder instanceof TransactionRecorder) {
            recorder.store().deleteAsCaller(call.claim().id(), record.owner());
        } else {
            recorder.store().delete(call.claim().id(), record.owner());
        }
    }
}

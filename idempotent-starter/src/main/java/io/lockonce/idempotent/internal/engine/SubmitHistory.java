package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.idempotent.internal.store.StoredRecord;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * The double-submit guard. Only a repeat of a user's last request is a double submit, so a note in the store names that
 * request. Each payload has its own record, so that different requests do not wait for each other.
 */
final class SubmitHistory {

    private final PreparedCall call;
    private final Recorder recorder;

    /** Matches the record of an equal, earlier request after which the user has sent a different one. */
    private Predicate<StoredRecord> superseded;

    private SubmitHistory(PreparedCall call, Recorder recorder, Predicate<StoredRecord> superseded) {
        this.call = call;
        this.recorder = recorder;
        this.superseded = superseded;
    }

    /** Notes the call as its user's last request. */
    static SubmitHistory arrive(PreparedCall call, Recorder recorder, String noteId) {
        RecordStore store = recorder.store();
        String id = call.claim().id();
        boolean inTransaction = recorder instanceof TransactionRecorder;
        // Read the record before the note: a call writes its note first, so the note is then up to date.
        boolean hidden = inTransaction && store.isClaimedInTransaction(id);
        StoredRecord earlier = (inTransaction ? store.findAsCaller(id) : store.find(id)).orElse(null);
        // Format 1 was written without a note.
        Optional<String> last = hidden || (earlier != null && earlier.format() > 1)
                ? store.find(noteId).map(StoredRecord::result)
                : Optional.empty();
        if (earlier == null && last.equals(Optional.of(id)) && DuplicateRejection.appliesTo(call.request())) {
            throw DuplicateRejection.of(call.request(), false);
        }
        boolean followed = last.isPresent() && !last.get().equals(id);
        SubmitHistory history = new SubmitHistory(
                call,
                recorder,
                found -> followed && (earlier == null || found.owner().equals(earlier.owner())));
        if (followed && earlier != null && earlier.state() == KeyState.COMPLETED) {
            // Delete it before writing the note, or a duplicate of this call could replay the old result.
            history.delete(earlier);
        }
        store.put(noteId, id, call.retention());
        return history;
    }

    /** Tries the call. Different requests can have the same id, so another request's finished record is deleted. */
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

package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.IdempotencyDuplicateException;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyRequest.Strategy;
import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.OnDuplicate;
import io.lockonce.idempotent.internal.store.StoredRecord;

/** The rules of {@link OnDuplicate#REJECT}. */
final class DuplicateRejection {

    private DuplicateRejection() {}

    static boolean appliesTo(IdempotencyRequest request) {
        return request.settings().onDuplicate() == OnDuplicate.REJECT;
    }

    /**
     * Returns the attempt, unless it has met a running call that this one repeats. A claim can also fail for other
     * causes, such as a deadlock between two keys, and must then be tried again as usual.
     */
    static Attempt unlessRunning(PreparedCall call, Recorder recorder, Attempt attempt) {
        if (appliesTo(call.request()) && attempt instanceof Attempt.Taken taken) {
            StoredRecord record = taken.record();
            boolean running = record == null
                    ? !mayShareItsId(call.request())
                            && recorder.store()
                                    .isClaimedInTransaction(call.claim().id())
                    : record.state() == KeyState.RUNNING && call.isSameRequest().test(record);
            if (running) {
                throw of(call.request(), false);
            }
        }
        return attempt;
    }

    /** Visitors who send equal forms have one id. {@link SubmitHistory} knows which of them has sent it before. */
    private static boolean mayShareItsId(IdempotencyRequest request) {
        return request.settings().strategy() == Strategy.SUBMIT
                && request.settings().anonymous();
    }

    static IdempotencyDuplicateException of(IdempotencyRequest request, boolean completed) {
        return new IdempotencyDuplicateException(
                request + " is a duplicate of a call that " + (completed ? "has completed." : "is still running."),
                completed);
    }
}

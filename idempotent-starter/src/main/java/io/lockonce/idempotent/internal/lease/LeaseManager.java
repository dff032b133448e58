package io.lockonce.idempotent.internal.lease;

import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.internal.lease.ClaimNotes.Note;
import io.lockonce.idempotent.internal.store.CallProgress;
import io.lockonce.idempotent.internal.store.ClaimOutcome;
import io.lockonce.idempotent.internal.store.RecordClaim;
import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.idempotent.internal.store.StoredRecord;
import io.lockonce.internal.Scheduler;
import io.lockonce.internal.Watchdog;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Claims records in one store under leases, and keeps the calls that hold them. */
public final class LeaseManager implements AutoCloseable {

    /** Beyond this, releases are dropped. That is safe: the record's lease then expires, and nothing runs twice. */
    private static final int MAX_CLEAN_UPS_WAITING = 10_000;

    private final RecordStore store;
    final Scheduler scheduler;
    final String refusedResult;
    final Watchdog<RecordClaim> watchdog;
    final ClaimNotes notes;
    private final RetryQueue completions;
    private final RetryQueue cleanUps;

    /** This JVM's calls that hold a record, by its id. After an outage, this is more accurate than the store. */
    private final Map<String, LeasedCall> live = new ConcurrentHashMap<>();

    private final AtomicLong lost = new AtomicLong();
    private final AtomicLong retried = new AtomicLong();

    /**
     * The answer to a claim.
     *
     * @param call the call that now holds the record, or null
     * @param record otherwise the record in the way, or null if that cannot be seen yet
     */
    public record Answer(
            @Nullable LeasedCall call, @Nullable StoredRecord record) {}

    /**
     * Creates the manager, which closes the store and the scheduler with itself.
     *
     * @param refusedResult what to store in place of a result that the store will not take
     */
    public LeaseManager(RecordStore store, Scheduler scheduler, String refusedResult) {
        this.store = store;
        this.scheduler = scheduler;
        this.refusedResult = refusedResult;
        watchdog = new Watchdog<>(scheduler, 3, store::renew);
        notes = new ClaimNotes(store);
        completions = new RetryQueue(scheduler, Integer.MAX_VALUE);
        cleanUps = new RetryQueue(scheduler, MAX_CLEAN_UPS_WAITING);
    }

    /**
     * Tries once to claim a record.
     *
     * @param isSameRequest tells whether a lapsed record is of the same request, which alone may take it over
     * @throws IdempotencyStoreException if the store does not answer
     */
    public Answer claim(RecordClaim claim, IdempotencyRequest request, Predicate<StoredRecord> isSameRequest) {
        StoredRecord own = ofLiveCall(claim.id());
        LeasedCall earlier = live.get(claim.id());
        // The store may have lost the record of a call that still runs here.
        if (own != null && (own.state() == KeyState.COMPLETED || (earlier != null && earlier.isHeld()))) {
            return new Answer(null, own);
        }
        Answer answer = send(claim, request);
        StoredRecord found = answer.record();
        if (found == null || found.state() == KeyState.COMPLETED) {
            return answer;
        }
        own = ofLiveCall(claim.id());
        if (own != null) {
            return new Answer(null, own);
        }
        Note note = found.isPaused() ? Note.GRACE_OVER : notes.about(found);
        if (note == Note.WITHDRAWN) {
            store.giveUp(claim.id(), found.owner());
            return unlessLapsed(send(claim, request));
        }
        if (found.state() == KeyState.RUNNING || !claim.rerun() || !isSameRequest.test(found)) {
            return answer;
        }
        if (note == Note.NONE) {
            notes.startGrace(found, claim);
        }
        return note == Note.GRACE_OVER ? unlessLapsed(send(claim.replacing(found), request)) : new Answer(null, null);
    }

    /** Tells whether a record was left by a claim whose call never ran, and so counts for nothing. */
    public boolean isWithdrawn(StoredRecord record) {
        return record.state() != KeyState.COMPLETED
                && !CallProgress.hasSteps(record)
                && notes.about(record) == Note.WITHDRAWN;
    }

    /** Returns the store. */
    public RecordStore store() {
        return store;
    }

    /** Counts the calls that have lost their lease or their record while they ran. */
    public long lost() {
        return lost.get();
    }

    /** Counts the calls that had run, and could not be recorded at the first try. */
    public long retried() {
        return retried.get();
    }

    /** Tells whether no call is running or has yet to be recorded. */
    public boolean isIdle() {
        return live.isEmpty();
    }

    @Override
    public void close() {
        completions.close();
        cleanUps.close();
        scheduler.close();
        store.close();
    }

    void moved(LeasedCall call) {
        if (call.state().needsRecord()) {
            live.put(call.id(), call);
        } else {
            live.remove(call.id(), call);
        }
    }

    void retry(LeaseState state, Runnable write) {
        if (state == LeaseState.COMPLETING) {
            retried.incrementAndGet();
            completions.add(write);
        } else {
            cleanUps.add(write);
        }
    }

    void countLoss() {
        lost.incrementAndGet();
    }

    private @Nullable StoredRecord ofLiveCall(String id) {
        LeasedCall call = live.get(id);
        return call == null
                ? null
                : call.record(call.state() == LeaseState.COMPLETING ? KeyState.COMPLETED : KeyState.RUNNING);
    }

    private Answer send(RecordClaim claim, IdempotencyRequest request) {
        LeasedCall call = new LeasedCall(this, claim, request);
        ClaimOutcome outcome = call.claim();
        return new Answer(
                outcome instanceof ClaimOutcome.Claimed ? call : null,
                outcome instanceof ClaimOutcome.Found found ? found.record() : null);
    }

    /** If yet another expired record is in the way, the next try must check it from the start. */
    private static Answer unlessLapsed(Answer answer) {
        return answer.record() != null && answer.record().state() == KeyState.OUTCOME_UNKNOWN
                ? new Answer(null, null)
                : answer;
    }
}

package io.lockonce.idempotent.internal.lease;

import io.lockonce.idempotent.IdempotencyException.Reason;
import io.lockonce.idempotent.IdempotencyOutcomeUnknownException;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.idempotent.IdempotentWork;
import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.internal.lease.LeaseState.Event;
import io.lockonce.idempotent.internal.store.CallProgress;
import io.lockonce.idempotent.internal.store.ClaimOutcome;
import io.lockonce.idempotent.internal.store.RecordClaim;
import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.idempotent.internal.store.StoredRecord;
import io.lockonce.idempotent.internal.store.jdbc.JdbcRecordStore;
import io.lockonce.internal.BackgroundLogger;
import io.lockonce.internal.Keys;
import io.lockonce.internal.Lease;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * One call under a lease. It goes through the {@link LeaseState}s, and makes the write that each requires. Only one
 * thread changes its state at a time: the caller's, the one that ends its transaction, or the retry queue's.
 */
public final class LeasedCall {

    private static final Logger log = BackgroundLogger.of(LeasedCall.class);

    /** How often a store that takes other writes must refuse a result before the call is completed without it. */
    private static final int REFUSALS = 2;

    private final LeaseManager manager;
    private final RecordStore store;
    private final RecordClaim claim;
    private final IdempotencyRequest request;
    private final AtomicBoolean countedAsLost = new AtomicBoolean();
    private volatile LeaseState state = LeaseState.CLAIMING;
    private volatile @Nullable Lease lease;
    private volatile String result = "";
    private volatile Duration retention = Duration.ZERO;
    private volatile boolean recordLost;
    private volatile boolean savedProgress;

    /** Whether a write of progress may or may not have taken effect, so that this call no longer knows its steps. */
    private volatile boolean progressInDoubt;

    /** What is true of the steps if that write was made outside a transaction. It is recorded when the call ends. */
    private volatile @Nullable CallProgress correction;

    private volatile Optional<CallProgress.Step> blockingStep = Optional.empty();
    private volatile boolean cutShort;
    private int refusals;

    LeasedCall(LeaseManager manager, RecordClaim claim, IdempotencyRequest request) {
        this.manager = manager;
        this.claim = claim;
        this.request = request;
        store = manager.store();
    }

    /** Notes the result of work that has succeeded, which counts once it has {@link #committed}. */
    public void returned(String result, Duration retention) {
        this.result = result;
        this.retention = retention;
        blockingStep.ifPresent(step -> log.warn(
                "{} is complete, although the outcome of its step {} is unknown. It will not be listed.",
                request,
                Keys.quote(step.name())));
        move(Event.RETURNED);
    }

    /** Stores the result, in the background if need be. Returns false if the record was lost meanwhile. */
    public boolean committed() {
        move(Event.COMMITTED);
        return !recordLost;
    }

    /**
     * Ends a call that has failed or was rolled back.
     *
     * @param harmless whether it is known to have had no effect, so that it may run again even under {@code REJECT}
     */
    public void failed(boolean harmless) {
        move(harmless || claim.rerun() ? Event.FAILED_RETRYABLY : Event.FAILED_IN_DOUBT);
    }

    /** Ends a call as a crash would. */
    public void abandon() {
        move(Event.ABANDONED);
    }

    /** Returns what earlier tries have recorded, or throws if the store cannot say. */
    public Optional<CallProgress> earlierProgress() {
        if (claim.replaces().isEmpty()) {
            return Optional.empty();
        }
        try {
            // Read only now: until the takeover, the last owner could still write.
            Optional<CallProgress> earlier = CallProgress.in(store.find(id())
                    .filter(record -> record.owner().equals(claim.owner()))
                    .orElseThrow(this::lost));
            blockingStep = earlier.flatMap(CallProgress::blockingStep);
            return earlier;
        } catch (RuntimeException e) {
            cutShort();
            throw e;
        }
    }

    /** Notes that Lockonce has refused a step. */
    public void cutShort() {
        cutShort = true;
    }

    /**
     * Tells whether a step was refused or could not be recorded. Whatever the work has made of that, it is not the
     * call's outcome, and completing the call would delete the steps that a retry needs.
     */
    public boolean isCutShort() {
        return cutShort || progressInDoubt;
    }

    /** Throws unless the call is still running under its lease, and knows what it has recorded. */
    public void requireWritable() {
        if (state != LeaseState.RUNNING) {
            throw new IllegalStateException(request + " has ended, and can run no more steps.");
        }
        if (!isHeld()) {
            cutShort();
            throw lost();
        }
        if (progressInDoubt) {
            throw new IdempotencyStoreException(
                    request + " does not know whether its last step was recorded. A retry goes on from there.", null);
        }
    }

    /** Records what has happened, or throws. If the store has failed, it is recorded once the store is back. */
    public void saveProgress(CallProgress progress) {
        writeProgress(() -> store.saveProgress(claim, progress), progress);
        saved(progress);
    }

    /**
     * Records that a step is about to take effect. It returns only while the lease holds: after a slow reply, another
     * call may have settled the step already.
     *
     * @param withoutIt is recorded in its place if this throws, since the step then does not take effect
     */
    public void saveIntent(CallProgress intent, CallProgress withoutIt) {
        writeProgress(() -> store.saveProgress(claim, intent) && isHeld(), withoutIt.after(intent));
        saved(intent);
    }

    /** Runs the transaction of a local step. */
    public <T, E extends Throwable> T runLocalStep(IdempotentWork<T, E> transaction) throws E {
        return store instanceof JdbcRecordStore jdbc ? jdbc.runLocalStep(claim, transaction) : transaction.run();
    }

    /** On the JDBC store, writes the progress in the thread's transaction. Call {@link #progressCommitted} after it. */
    public void saveProgressInTransaction(DataSource source, CallProgress progress) {
        writeProgress(() -> ((JdbcRecordStore) store).saveProgressInTransaction(source, claim, progress), null);
    }

    /** Notes that the last write of progress has taken effect. */
    public void progressCommitted() {
        progressInDoubt = false;
        correction = null;
    }

    /** Returns the record's id. */
    public String id() {
        return claim.id();
    }

    /** Returns the digest of the payload. */
    public String fingerprint() {
        return claim.fingerprint();
    }

    /** Returns where the record is. */
    public RecordStore store() {
        return store;
    }

    /** Returns the exception for a call that has lost its lease. */
    public IdempotencyOutcomeUnknownException lost() {
        return new IdempotencyOutcomeUnknownException(
                Reason.LEASE_LOST, request + " lost its lease while it ran, so another call may have run as well.");
    }

    ClaimOutcome claim() {
        long sentAt = manager.scheduler.nanoTime();
        ClaimOutcome outcome;
        try {
            outcome = store.claim(claim);
        } catch (IdempotencyStoreException unknown) {
            move(Event.UNANSWERED);
            throw unknown;
        }
        if (!(outcome instanceof ClaimOutcome.Claimed)) {
            move(Event.DENIED);
            return outcome;
        }
        lease = manager.watchdog.watch(claim, sentAt, claim.lease(), this::leaseEnded);
        move(Event.GRANTED);
        if (!isHeld()) {
            failed(true);
            throw new IdempotencyStoreException("The store took longer than a lease to answer.", null);
        }
        return outcome;
    }

    LeaseState state() {
        return state;
    }

    boolean isHeld() {
        return lease != null && lease.isValid();
    }

    /** Returns the record as it is, or is about to be, in this state. */
    StoredRecord record(KeyState as) {
        return StoredRecord.of(claim, as, as == KeyState.COMPLETED ? result : "");
    }

    private void move(Event event) {
        LeaseState next = state.after(event);
        state = next;
        if (!next.needsRecord() && lease != null) {
            lease.stop();
        }
        manager.moved(this);
        switch (next) {
            case COMPLETING -> writeNowOrLater(this::complete, this::completeAgain);
            case RELEASING -> writeNowOrLater(this::release, this::releaseAgain);
            case LAPSING -> writeNowOrLater(this::lapse, this::lapse);
            // Not now: the store has just failed, and the caller should not wait for it again.
            case WITHDRAWING -> writeLater(this::withdraw);
            default -> {}
        }
    }

    private void writeNowOrLater(Runnable now, Runnable later) {
        try {
            now.run();
        } catch (RuntimeException e) {
            if (state == LeaseState.COMPLETING) {
                log.warn("{} has run but is not recorded yet; trying again: {}", request, e.toString());
            }
            writeLater(later);
            return;
        }
        move(Event.WRITTEN);
    }

    private void writeLater(Runnable write) {
        manager.retry(state, () -> {
            write.run();
            move(Event.WRITTEN);
        });
    }

    private void complete() {
        if (store.complete(id(), claim.owner(), result, retention)) {
            return;
        }
        countAsLost();
        recordLost = true;
        log.error("{} has run, but lost its record meanwhile, so it may have run twice", request);
        // The record may be absent, as when a later call took it and failed. Write it again, to stop duplicates.
        if (store.claim(claim) instanceof ClaimOutcome.Claimed) {
            store.complete(id(), claim.owner(), result, retention);
        }
    }

    private void completeAgain() {
        try {
            complete();
        } catch (RuntimeException e) {
            if (!refusesOnlyThisWrite()) {
                throw e;
            }
            log.error("The store refuses the result of {}; duplicates will get an error", request, e);
            result = manager.refusedResult;
            complete();
        }
    }

    private boolean refusesOnlyThisWrite() {
        int before = refusals;
        refusals = 0;
        refusals = store.setLease(claim) ? before + 1 : 0;
        return refusals >= REFUSALS;
    }

    private void saved(CallProgress progress) {
        blockingStep = progress.blockingStep();
        progressCommitted();
    }

    private void writeProgress(BooleanSupplier write, @Nullable CallProgress ifItFails) {
        requireWritable();
        correction = ifItFails;
        savedProgress = true;
        progressInDoubt = true;
        if (!write.getAsBoolean()) {
            countAsLost();
            throw lost();
        }
    }

    private void releaseAgain() {
        try {
            release();
        } catch (RuntimeException e) {
            if (correction == null || !refusesOnlyThisWrite()) {
                throw e;
            }
            correction = null;
            release();
        }
    }

    private void release() {
        CallProgress known = correction;
        if (known != null && store.saveProgress(claim, known)) {
            progressCommitted();
        }
        if (progressInDoubt) {
            store.pause(id(), claim.owner());
        } else if (savedProgress || !claim.replaces().isEmpty()) {
            store.giveUp(id(), claim.owner());
        } else {
            store.release(id(), claim.owner());
        }
    }

    private void lapse() {
        store.setLease(claim.lapsed());
    }

    private void withdraw() {
        release();
        manager.notes.markWithdrawn(claim);
    }

    private void leaseEnded(String why) {
        // A renewal that arrives after the call's last write finds nothing to renew. That is not a loss.
        if (state == LeaseState.RUNNING || state == LeaseState.AWAITING_COMMIT) {
            countAsLost();
            log.warn("{} lost its lease: {}", request, why);
        }
    }

    private void countAsLost() {
        if (!countedAsLost.getAndSet(true)) {
            manager.countLoss();
        }
    }
}

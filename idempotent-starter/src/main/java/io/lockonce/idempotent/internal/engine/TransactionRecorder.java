package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.idempotent.IdempotentCall;
import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.internal.result.ListedExceptions;
import io.lockonce.idempotent.internal.store.CallProgress;
import io.lockonce.idempotent.internal.store.ClaimOutcome;
import io.lockonce.idempotent.internal.store.StoredRecord;
import io.lockonce.idempotent.internal.store.jdbc.JdbcRecordStore;
import io.lockonce.idempotent.internal.transaction.CallTransaction;
import io.lockonce.idempotent.internal.transaction.TransactionPlan;
import io.lockonce.idempotent.thread.CurrentCall;
import io.lockonce.support.transaction.TransactionTracker;
import org.springframework.dao.ConcurrencyFailureException;

/** Writes the record in the work's own transaction, so that both commit or neither does. */
record TransactionRecorder(JdbcRecordStore store, TransactionPlan plan) implements Recorder {

    @Override
    public Attempt attempt(PreparedCall call, boolean contended) {
        if (contended
                && !TransactionTracker.inTransaction()
                && store.isBusy(call.claim().id())) {
            return new Attempt.Taken(null);
        }
        CallTransaction transaction = plan.begin();
        ClaimOutcome outcome;
        try {
            outcome = store.claimInTransaction(call.claim(), !transaction.isNew());
            if (outcome instanceof ClaimOutcome.Found found
                    && found.record().state() == KeyState.OUTCOME_UNKNOWN
                    && !CallProgress.hasSteps(found.record())
                    && call.isSameRequest().test(found.record())) {
                // Its lease has expired. It can come from a version of the application that had transactional = false.
                outcome = store.claimInTransaction(call.claim().replacing(found.record()), !transaction.isNew());
                outcome = outcome instanceof ClaimOutcome.Claimed ? outcome : new ClaimOutcome.Busy();
            }
            StoredRecord thrown = outcome instanceof ClaimOutcome.Claimed
                    ? RecordedExceptions.find(call, store, !transaction.isNew()).orElse(null)
                    : null;
            if (thrown != null) {
                store.releaseInTransaction(call.claim());
                outcome = new ClaimOutcome.Found(thrown);
            }
        } catch (RuntimeException | Error e) {
            transaction.rollBack(e);
            if (e instanceof ConcurrencyFailureException && transaction.isNew()) {
                return new Attempt.Taken(null);
            }
            throw e;
        }
        if (!(outcome instanceof ClaimOutcome.Claimed)) {
            transaction.abandon();
            return Attempt.Taken.from(outcome);
        }
        return new Attempt.Ran(CurrentCall.within(
                () -> refuseSteps(call),
                () -> WorkRunner.run(
                        transaction,
                        call.work().onThrow(thrown -> recordIfListed(call, transaction, thrown)),
                        call.isFailure(),
                        result -> complete(call, result),
                        () -> store.releaseInTransaction(call.claim()))));
    }

    private static IdempotentCall refuseSteps(PreparedCall call) {
        throw new IllegalStateException(call.request() + " runs in one transaction, so it cannot have steps. Set"
                + " transactional = false on it, remove any @Transactional, and put each write in a local step.");
    }

    private void recordIfListed(PreparedCall call, CallTransaction transaction, Throwable thrown) {
        if (call.work().hasBegun()
                && ListedExceptions.isRecorded(call.request(), thrown)
                && !transaction.commitsDespite(thrown)) {
            RecordedExceptions.save(call, store, thrown);
        }
    }

    private void complete(PreparedCall call, CallResult result) {
        if (!store.completeInTransaction(call.claim(), call.encode().apply(result, store), call.retention())) {
            throw new IdempotencyStoreException(
                    call.request() + " lost its record before the commit. Did it catch a deadlock and go on?", null);
        }
    }
}

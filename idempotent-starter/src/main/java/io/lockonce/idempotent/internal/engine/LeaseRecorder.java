package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.internal.lease.LeaseManager;
import io.lockonce.idempotent.internal.lease.LeasedCall;
import io.lockonce.idempotent.internal.lease.PendingCompletions;
import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.idempotent.internal.store.StoredRecord;
import io.lockonce.idempotent.internal.transaction.CallTransaction;
import io.lockonce.idempotent.internal.transaction.TransactionPlan;
import io.lockonce.internal.Stages;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Holds the record under a lease while the work runs, and completes it once any transaction has committed.
 *
 * @param leases returns the manager for the database that the calling thread is routed to
 */
record LeaseRecorder(
        Supplier<LeaseManager> leases, @Nullable TransactionPlan plan) implements Recorder {

    @Override
    public Attempt attempt(PreparedCall call, boolean contended) {
        Attempt attempt = claim(call);
        return attempt instanceof Attempt.Claimed claimed ? new Attempt.Ran(settle(call, claimed.running())) : attempt;
    }

    Attempt claim(PreparedCall call) {
        StoredRecord own = PendingCompletions.find(call.claim().id());
        if (own != null) {
            return new Attempt.Taken(own);
        }
        LeaseManager.Answer answer = leases.get().claim(call.claim(), call.request(), call.isSameRequest());
        return answer.call() != null ? new Attempt.Claimed(answer.call()) : new Attempt.Taken(answer.record());
    }

    /** Runs the call's work, and tells the lease how that has ended. */
    CallResult settle(PreparedCall call, LeasedCall lease) {
        CallTransaction transaction;
        try {
            transaction = plan == null ? CallTransaction.NONE : plan.begin();
        } catch (RuntimeException | Error e) {
            lease.failed(true);
            throw e;
        }
        // Whether the result has been noted, and whether an open transaction will complete the record.
        AtomicBoolean noted = new AtomicBoolean();
        AtomicBoolean deferred = new AtomicBoolean();
        Consumer<CallResult> record = result -> {
            lease.returned(call.encode().apply(result, lease.store()), call.retention());
            noted.set(true);
            deferred.set(PendingCompletions.defer(lease));
        };
        CallResult callResult;
        try {
            callResult = WorkRunner.run(transaction, call.work(), call.isFailure(), record, () -> {});
        } catch (RuntimeException | Error e) {
            if (!deferred.get()) {
                lease.failed(!call.work().hasBegun());
            }
            throw e;
        }
        if (!noted.get()) {
            if (!transaction.exists() && call.work().hasBegun()) {
                PendingCompletions.forbidCommit(call.request());
            }
            lease.failed(!call.work().hasBegun() || isListedAsSafe(call.request(), callResult.thrown()));
        } else if (!deferred.get() && !lease.committed()) {
            throw lease.lost();
        }
        return callResult;
    }

    @Override
    public RecordStore store() {
        return leases.get().store();
    }

    /** Ignores causes: an exception that wraps a safe one may have been thrown after the work took effect. */
    private static boolean isListedAsSafe(IdempotencyRequest request, @Nullable Throwable thrown) {
        Throwable own = thrown == null ? null : Stages.unwrap(thrown);
        return request.settings().retryFor().stream().anyMatch(type -> type.isInstance(own));
    }
}

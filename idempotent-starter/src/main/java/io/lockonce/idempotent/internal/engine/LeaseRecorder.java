package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.internal.lease.LeaseManager;
import io.lockonce.idempotent.internal.lease.LeasedCall;
import io.lockonce.idempotent.internal.lease.PendingCompletions;
import io.lockonce.idempotent.internal.result.ListedExceptions;
import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.idempotent.internal.store.StoredRecord;
import io.lockonce.idempotent.internal.transaction.CallTransaction;
import io.lockonce.idempotent.internal.transaction.TransactionPlan;
import io.lockonce.idempotent.thread.CurrentCall;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;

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
        if (!(attempt instanceof Attempt.Claimed claimed)) {
            return attempt;
        }
        LeasedCall lease = claimed.running();
        return new Attempt.Ran(
                CurrentCall.within(SingletonSupplier.of(() -> call.steps().apply(lease)), () -> settle(call, lease)));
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
        Predicate<@Nullable Object> isFailure =
                result -> lease.isCutShort() || call.isFailure().test(result);
        CallResult callResult;
        try {
            callResult = WorkRunner.run(transaction, call.work(), isFailure, record, () -> {});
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
            if (call.work().hasBegun()
                    && !lease.isCutShort()
                    && ListedExceptions.isRecorded(call.request(), callResult.thrown())) {
                // It does not wait for a caller's transaction, which this exception is about to roll back.
                lease.returned(call.encode().apply(callResult, lease.store()), call.retention());
                lease.committed();
            } else {
                lease.failed(
                        !call.work().hasBegun() || ListedExceptions.hadNoEffect(call.request(), callResult.thrown()));
            }
        } else if (!deferred.get() && !lease.committed()) {
            throw lease.lost();
        }
        return callResult;
    }

    @Override
    public RecordStore store() {
        return leases.get().store();
    }
}

package io.lockonce.idempotent.engine;

import io.lockonce.idempotent.store.ClaimOutcome;
import io.lockonce.idempotent.store.RecordStore;
import io.lockonce.idempotent.store.StoredRecord;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Holds the record under a lease while the work runs, and completes it once any transaction has committed. */
final class LeaseRecorder extends Recorder {

    private final Leases leases;
    private final @Nullable TransactionPlan plan;

    LeaseRecorder(Leases leases, @Nullable TransactionPlan plan) {
        this.leases = leases;
        this.plan = plan;
    }

    @Override
    Attempt attempt(Call call, boolean contended) {
        Attempt attempt = claim(call);
        return attempt instanceof Attempt.Claimed claimed ? new Attempt.Ran(settle(call, claimed.running())) : attempt;
    }

    Attempt claim(Call call) {
        StoredRecord own = PendingCompletions.find(call.claim().id());
        if (own != null) {
            return new Attempt.Taken(own);
        }
        Leases.Running running = leases.begin(call);
        ClaimOutcome outcome = running.claim();
        return outcome instanceof ClaimOutcome.Claimed ? new Attempt.Claimed(running) : Attempt.Taken.from(outcome);
    }

    /** Runs the call's work, and completes or releases the record by how it ends. */
    Ending settle(Call call, Leases.Running running) {
        AtomicBoolean deferred = new AtomicBoolean();
        AtomicBoolean returned = new AtomicBoolean();
        Work work = () -> {
            Object result = call.work().run();
            returned.set(true);
            return result;
        };
        Ending ending;
        try {
            ending = (plan == null ? Transaction.NONE : plan.begin()).run(work, call.isFailure(), ended -> {
                running.finish(call.encode().apply(ended));
                deferred.set(PendingCompletions.defer(running));
            });
        } catch (RuntimeException | Error e) {
            if (!returned.get() && !deferred.get()) {
                running.release();
            } else if (!deferred.get()) {
                running.abandon();
            }
            throw e;
        }
        if (deferred.get()) {
            return ending;
        }
        if (running.record() == null) {
            if (plan == null) {
                PendingCompletions.doom(call.request());
            }
            running.release();
        } else if (!running.complete()) {
            throw running.lost();
        }
        return ending;
    }

    @Override
    RecordStore store() {
        return leases.store();
    }
}

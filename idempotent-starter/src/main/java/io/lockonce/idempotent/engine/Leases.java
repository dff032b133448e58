package io.lockonce.idempotent.engine;

import io.lockonce.idempotent.IdempotencyOutcomeUnknownException;
import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.idempotent.UnknownOutcome;
import io.lockonce.idempotent.store.ClaimOutcome;
import io.lockonce.idempotent.store.RecordClaim;
import io.lockonce.idempotent.store.RecordStore;
import io.lockonce.idempotent.store.StoredRecord;
import io.lockonce.internal.Lease;
import io.lockonce.internal.Scheduler;
import io.lockonce.internal.Watchdog;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The calls that hold records of one store under leases. */
final class Leases implements AutoCloseable {

    private static final Logger log = LoggerFactory.getLogger(Leases.class);

    /** A release that is dropped costs only time: its lease runs out. */
    private static final int MAX_RELEASES_WAITING = 10_000;

    private final RecordStore store;
    private final Scheduler scheduler = Scheduler.system("lockonce-idempotent");
    private final Watchdog<RecordClaim> watchdog;
    private final Retries completions = new Retries(Integer.MAX_VALUE);
    private final Retries releases = new Retries(MAX_RELEASES_WAITING);
    private final Set<Running> unsettled = ConcurrentHashMap.newKeySet();
    private final AtomicLong lost = new AtomicLong();
    private final AtomicLong retried = new AtomicLong();

    Leases(RecordStore store) {
        this.store = store;
        watchdog = new Watchdog<>(scheduler, 3, store::renew);
    }

    RecordStore store() {
        return store;
    }

    Running begin(Call call) {
        return new Running(call);
    }

    long lost() {
        return lost.get();
    }

    long retried() {
        return retried.get();
    }

    boolean isIdle() {
        return unsettled.isEmpty();
    }

    @Override
    public void close() {
        completions.close();
        releases.close();
        scheduler.close();
        store.close();
    }

    /** One call's claim, from asking for it until it is completed, released or left to lapse. */
    final class Running {

        private final Call call;
        private final RecordClaim claim;
        private final AtomicBoolean countedAsLost = new AtomicBoolean();
        private volatile boolean settling;
        private volatile @Nullable Lease lease;
        private volatile @Nullable StoredRecord record;

        private Running(Call call) {
            this.call = call;
            claim = call.claim();
        }

        ClaimOutcome claim() {
            long sentAt = scheduler.nanoTime();
            ClaimOutcome outcome;
            try {
                outcome = store.claim(claim);
            } catch (IdempotencyStoreException unknown) {
                releaseLater();
                throw unknown;
            }
            if (outcome instanceof ClaimOutcome.Claimed) {
                unsettled.add(this);
                lease = watchdog.watch(claim, sentAt, claim.lease(), this::leaseEnded);
                if (!isHeld()) {
                    release();
                    throw new IdempotencyStoreException("The store took longer than a lease to answer.", null);
                }
            }
            return outcome;
        }

        private void leaseEnded(String why) {
            // A renewal that crosses the call's own last write finds nothing to renew, which is no loss.
            if (!settling) {
                countAsLost();
                log.warn("{} lost its lease: {}", call.request(), why);
            }
        }

        private void countAsLost() {
            if (!countedAsLost.getAndSet(true)) {
                lost.incrementAndGet();
            }
        }

        String id() {
            return claim.id();
        }

        boolean isHeld() {
            return lease != null && lease.isValid();
        }

        void finish(String result) {
            record = StoredRecord.completed(claim, result);
        }

        /** Returns what will be stored, or null unless the work has succeeded. */
        @Nullable
        StoredRecord record() {
            return record;
        }

        /**
         * Returns false if another call has taken the key over. A store that fails is tried again in the background.
         */
        boolean complete() {
            settling = true;
            try {
                return tryToComplete();
            } catch (RuntimeException e) {
                log.warn("{} has run but is not recorded yet; trying again: {}", call.request(), e.toString());
                retried.incrementAndGet();
                completions.add(this::tryToComplete);
                return true;
            }
        }

        private boolean tryToComplete() {
            boolean ours = store.complete(
                    id(), claim.owner(), Objects.requireNonNull(record).result(), call.retention());
            leaveToLapse();
            if (!ours) {
                countAsLost();
                log.error("{} has run, but lost its record meanwhile, so it may have run twice", call.request());
            }
            return ours;
        }

        void release() {
            settling = true;
            try {
                store.release(id(), claim.owner());
            } catch (RuntimeException e) {
                releaseLater();
            }
            leaveToLapse();
        }

        /** Ends a call whose work returned but did not commit. What it did outside the transaction stands. */
        void abandon() {
            if (call.request().settings().onUnknownOutcome() == UnknownOutcome.REJECT) {
                leaveToLapse();
            } else {
                release();
            }
        }

        private void releaseLater() {
            releases.add(() -> store.release(id(), claim.owner()));
        }

        void leaveToLapse() {
            if (lease != null) {
                lease.stop();
            }
            unsettled.remove(this);
        }

        IdempotencyOutcomeUnknownException lost() {
            return new IdempotencyOutcomeUnknownException(
                    call.request() + " lost its lease while it ran, so another call may have run as well.");
        }
    }
}

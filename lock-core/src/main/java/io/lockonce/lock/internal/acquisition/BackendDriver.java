package io.lockonce.lock.internal.acquisition;

import io.lockonce.internal.Scheduler;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.internal.lease.LeaseRenewer;
import io.lockonce.lock.internal.queue.WaitQueues;
import io.lockonce.lock.internal.request.OwnerIds;
import io.lockonce.lock.internal.request.ResolvedRequest;
import io.lockonce.lock.internal.store.StoreClient;
import io.lockonce.lock.spi.BackendListener;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockBackend;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BinaryOperator;
import java.util.function.ObjLongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Makes the acquisitions on one backend, passes that backend's signals to them, and drains them at shutdown. */
public final class BackendDriver implements BackendListener {

    private static final long DRAIN_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    final LeaseRenewer renewer;
    final WaitQueues<Acquisition> queues;
    private final StoreClient store;
    private final ResolvedRequest.Defaults defaults;
    private final OwnerIds owners;
    private final Observers observers;

    /** Set from the start of a drain until a resume. Written under this object's monitor. */
    private volatile @Nullable CompletableFuture<Void> drain;

    public BackendDriver(
            LockBackend backend,
            Scheduler scheduler,
            ResolvedRequest.Defaults defaults,
            int maxWaiters,
            OwnerIds owners,
            Observers observers) {
        this.defaults = defaults;
        this.owners = owners;
        this.observers = observers;
        queues = new WaitQueues<>(scheduler, maxWaiters);
        store = new StoreClient(backend, this, scheduler);
        renewer = new LeaseRenewer(store, (answers, count) -> observers.renewing(store, count, answers));
    }

    public StoreClient store() {
        return store;
    }

    public LockBackend backend() {
        return store.backend();
    }

    public Scheduler scheduler() {
        return store.scheduler();
    }

    public Observers observers() {
        return observers;
    }

    /** Fills in the request's defaults. {@code thread} will hold the lock, or is null for asynchronous work. */
    public ResolvedRequest resolve(LockRequest request, @Nullable Thread thread) {
        return ResolvedRequest.of(request, backend(), defaults, thread);
    }

    /** Returns an acquisition that has yet to begin. The first one starts the backend. */
    public Acquisition newAcquisition(ResolvedRequest resolved, String key, Duration wait) {
        store.ensureStarted();
        return new Acquisition(this, resolved, resolved.claim(key, owners.next()), wait);
    }

    /** Returns how many in this JVM wait for the key or hold it exclusively. */
    public int queueLength(String key) {
        return queues.length(key);
    }

    /** Returns the age of the oldest hold of each name, as observers know it. It visits every holder and waiter. */
    public Map<String, Duration> oldestHolds() {
        Map<String, Duration> oldest = new HashMap<>();
        ObjLongConsumer<String> note = (name, nanos) -> oldest.merge(
                observers.tag(name),
                Duration.ofNanos(nanos),
                BinaryOperator.maxBy(Comparator.<Duration>naturalOrder()));
        queues.members().forEach(member -> member.reportHold(note));
        return oldest;
    }

    /** Tells whether nobody waits for a lock, holds one, or waits for a release. */
    public boolean isIdle() {
        return queues.isEmpty() && store.releaser().isIdle();
    }

    @Override
    public void wake(String key) {
        queues.front(key).forEach(Acquisition::wake);
    }

    @Override
    public void lost(Claim claim, String reason) {
        queues.find(claim, member -> member.isKnownAs(claim.owner())).ifPresent(found -> found.revoke(reason));
    }

    /**
     * Refuses waiters, and completes when the holders have finished or their grace is over. Callers share a drain that
     * is under way, so that none is left waiting for a timer that another's close stops.
     */
    public CompletableFuture<Void> drain(Duration grace) {
        CompletableFuture<Void> drained = new CompletableFuture<>();
        synchronized (this) {
            if (drain != null) {
                return drain;
            }
            drain = drained;
        }
        queues.members().forEach(Acquisition::refuseForShutdown);
        checkDrained(scheduler().nanoTime() + grace.toNanos(), drained);
        return drained;
    }

    private void checkDrained(long deadline, CompletableFuture<Void> drained) {
        if (drained.isDone() || isIdle()) {
            drained.complete(null);
        } else if (scheduler().nanoTime() - deadline >= 0) {
            queues.members().forEach(Acquisition::leaveToLapse);
            drained.complete(null);
        } else {
            scheduler().schedule(DRAIN_CHECK_NANOS, () -> checkDrained(deadline, drained));
        }
    }

    /** Closes the backend of a driver that has drained. The next {@link #resume} gets another from the factory. */
    public synchronized void disconnect(Supplier<LockBackend> factory) {
        if (drain != null && !store.isClosing()) {
            store.disconnect(factory);
        }
    }

    /** Accepts acquisitions again, and ends a drain that is under way. */
    public synchronized void resume() {
        if (store.isClosing()) {
            return;
        }
        store.reconnect();
        CompletableFuture<Void> ended = drain;
        drain = null;
        if (ended != null) {
            ended.complete(null);
        }
    }

    /** Refuses new acquisitions for good. It takes the monitor, so that no {@link #resume} is half done. */
    public synchronized void beginClosing() {
        store.beginClosing();
    }

    /** Tells whether newcomers must be refused, since the engine is shutting down. */
    boolean isDraining() {
        return drain != null || store.isClosing();
    }
}

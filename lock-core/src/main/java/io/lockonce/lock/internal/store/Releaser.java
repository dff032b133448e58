package io.lockonce.lock.internal.store;

import io.lockonce.internal.BackgroundLogger;
import io.lockonce.internal.Keys;
import io.lockonce.internal.Scheduler;
import io.lockonce.internal.Stages;
import io.lockonce.lock.LockException;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spi.Renewal;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.slf4j.Logger;

/**
 * Takes claims out of the store, and keeps trying in the background when that fails. While the store is down it sends
 * one retry at a time, so a long backlog costs no more traffic than a short one.
 */
public final class Releaser {

    private static final Logger log = BackgroundLogger.of(Releaser.class);
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** A stalled acquire starts its lease only when it arrives, so a short lease is no reason to give up early. */
    private static final long MIN_RETRY_PERIOD_NANOS = TimeUnit.SECONDS.toNanos(30);

    private final LockBackend backend;
    private final Scheduler scheduler;
    private final Set<CompletableFuture<Void>> firstTries = ConcurrentHashMap.newKeySet();
    private final Deque<Removal> backlog = new ArrayDeque<>();
    private boolean retrying;
    private volatile boolean closed;

    Releaser(LockBackend backend, Scheduler scheduler) {
        this.backend = backend;
        this.scheduler = scheduler;
    }

    /**
     * Completes, always normally, when the first try has been answered or has run out of time.
     *
     * @param doubtful whether an acquire for this claim may still be on its way to the store
     */
    public CompletableFuture<Void> release(Claim claim, boolean doubtful) {
        return release(claim, doubtful, () -> Duration.ZERO);
    }

    /** While some of the minimum hold is left, the lease is cut to that instead. */
    public CompletableFuture<Void> release(Claim claim, boolean doubtful, Supplier<Duration> minHoldLeft) {
        CompletableFuture<Void> tried = new CompletableFuture<>();
        firstTries.add(tried);
        if (closed) {
            finish(tried);
            return tried;
        }
        long retryPeriod = Math.max(claim.lease().toNanos(), MIN_RETRY_PERIOD_NANOS);
        Removal removal = new Removal(claim, doubtful, minHoldLeft, scheduler.nanoTime() + retryPeriod);
        send(removal).whenComplete((done, failure) -> {
            finish(tried);
            if (failure != null) {
                log.warn(
                        "Lock {}, or the request for it, could not be released; trying again in the background: {}",
                        Keys.quote(claim.key()),
                        Stages.unwrap(failure).toString());
            }
        });
        return tried;
    }

    /** Tells whether every first try has ended. Retries do not count: they wait for a store that is down. */
    public boolean isIdle() {
        return firstTries.isEmpty();
    }

    /** Lets go of callers whose timeouts will never fire, since the scheduler closes next. */
    void close() {
        closed = true;
        firstTries.forEach(this::finish);
    }

    @SuppressWarnings("CollectionUndefinedEquality") // Identity is what is meant.
    private void finish(CompletableFuture<Void> tried) {
        firstTries.remove(tried);
        tried.complete(null);
    }

    private CompletableFuture<Void> send(Removal removal) {
        return Stages.within(StoreClient.TIMEOUT, scheduler, Stages.call(() -> remove(removal)))
                .whenComplete((done, failure) -> {
                    if (failure != null) {
                        defer(removal);
                    }
                });
    }

    private CompletionStage<Void> remove(Removal removal) {
        Claim claim = removal.claim();
        Duration left = removal.minHoldLeft().get();
        if (left.isZero()) {
            return removal.doubtful() ? backend.cancel(claim) : backend.release(claim);
        }
        return backend.renew(List.of(claim.withLease(left))).thenAccept(answers -> {
            if (answers.get(0) instanceof Renewal.Unknown) {
                throw new LockException("The store did not confirm the minimum hold", null);
            }
        });
    }

    private synchronized void defer(Removal removal) {
        backlog.add(removal);
        if (!retrying) {
            retrying = true;
            scheduler.schedule(RETRY_NANOS, this::retry);
        }
    }

    private void retry() {
        Removal first;
        synchronized (this) {
            long now = scheduler.nanoTime();
            backlog.removeIf(removal -> now - removal.giveUpAt() >= 0);
            first = backlog.poll();
            retrying = first != null;
        }
        if (first != null) {
            send(first).whenComplete((done, failure) -> {
                if (failure == null) {
                    takeBacklog().forEach(this::send);
                }
                scheduler.schedule(RETRY_NANOS, this::retry);
            });
        }
    }

    private synchronized List<Removal> takeBacklog() {
        List<Removal> all = List.copyOf(backlog);
        backlog.clear();
        return all;
    }

    private record Removal(Claim claim, boolean doubtful, Supplier<Duration> minHoldLeft, long giveUpAt) {}
}

package io.lockonce.lock.internal.keys;

import io.lockonce.internal.Scheduler;
import io.lockonce.internal.Stages;
import io.lockonce.lock.LockException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.internal.acquisition.Acquisition;
import io.lockonce.lock.internal.acquisition.BackendDriver;
import io.lockonce.lock.internal.acquisition.Observers;
import io.lockonce.lock.internal.request.LockFailures;
import io.lockonce.lock.internal.request.ResolvedRequest;
import io.lockonce.lock.internal.store.StoreClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The wait for one request, with an {@link Acquisition} for each key. It closes those that the caller does not get. */
public abstract class PendingRequest {

    final BackendDriver driver;
    final ResolvedRequest resolved;

    private final long startedAt;
    private final Observers.@Nullable Report observed;

    /** A failure is thrown by the supplier, so that it has the caller's stack trace. */
    private final CompletableFuture<Supplier<AcquiredKeys>> outcome = new CompletableFuture<>();

    private final Set<Acquisition> open = new LinkedHashSet<>(2);
    private boolean ended;
    private volatile @Nullable Supplier<LockException> failure;

    PendingRequest(BackendDriver driver, ResolvedRequest resolved, String firstKey) {
        this.driver = driver;
        this.resolved = resolved;
        observed = driver.observers().begin(resolved.name(), driver.backend().name(), firstKey);
        startedAt = driver.scheduler().nanoTime();
    }

    public CompletableFuture<Supplier<AcquiredKeys>> outcome() {
        return outcome;
    }

    /** Ends the wait. Keys already acquired are released, so only whoever would receive them may call this. */
    public void abandon() {
        var unused = closeAll(end(List.of()));
        if (observed != null) {
            observed.ended(false);
        }
    }

    final Duration timeLeft() {
        return resolved.waitAfter(driver.scheduler().nanoTime() - startedAt);
    }

    /** Each claim keeps its own time, but several in a row on a slow store could add up. */
    final void limitTime(String key) {
        if (!resolved.waitTime().equals(LockRequest.FOREVER)) {
            Duration limit = resolved.waitTime().plus(StoreClient.TIMEOUT);
            Scheduler.Task timer = driver.scheduler().schedule(limit.toNanos(), () -> {
                fail(
                        () -> LockFailures.storeFailed(driver.backend(), key, Stages.noAnswer(StoreClient.TIMEOUT)),
                        false);
                report();
            });
            outcome.thenRun(timer::cancel);
        }
    }

    /** Begins a claim for each key, unless the request has ended; then they never answer. */
    final List<Acquisition> claim(List<String> keys, Duration wait) {
        List<Acquisition> claims = new ArrayList<>(keys.size());
        keys.forEach(key -> claims.add(driver.newAcquisition(resolved, key, wait)));
        synchronized (this) {
            if (ended) {
                return claims;
            }
            open.addAll(claims);
        }
        claims.forEach(Acquisition::begin);
        return claims;
    }

    final CompletableFuture<Void> drop(List<Acquisition> claims) {
        synchronized (this) {
            claims.forEach(open::remove);
        }
        return closeAll(claims);
    }

    final synchronized boolean hasEnded() {
        return ended;
    }

    final void succeed(List<Acquisition> held) {
        List<Acquisition> spare;
        synchronized (this) {
            if (ended) {
                return;
            }
            spare = end(held);
        }
        var unused = closeAll(spare);
        if (observed != null) {
            observed.acquired();
        }
        AcquiredKeys acquired = new AcquiredKeys(driver, resolved, held, observed);
        outcome.complete(() -> {
            tellObservers();
            return acquired;
        });
    }

    private void tellObservers() {
        if (observed != null) {
            observed.tellOutcome();
        }
    }

    /** With {@code awaitRelease}, what was held is free by the time the caller hears. */
    final void fail(Supplier<LockException> why, boolean awaitRelease) {
        List<Acquisition> all;
        synchronized (this) {
            if (ended) {
                return;
            }
            failure = why;
            all = end(List.of());
        }
        CompletableFuture<Void> released = closeAll(all);
        if (awaitRelease) {
            released.thenRun(this::report);
        } else {
            report();
        }
    }

    private void report() {
        Supplier<LockException> why = failure;
        if (why != null) {
            if (observed != null) {
                observed.refused(why);
            }
            outcome.complete(() -> {
                tellObservers();
                throw why.get();
            });
        }
    }

    private synchronized List<Acquisition> end(List<Acquisition> kept) {
        ended = true;
        kept.forEach(open::remove);
        List<Acquisition> rest = List.copyOf(open);
        open.clear();
        open.addAll(kept);
        return rest;
    }

    private static CompletableFuture<Void> closeAll(List<Acquisition> claims) {
        return Stages.allOf(claims, Acquisition::close);
    }

    static CompletableFuture<Void> answered(List<Acquisition> claims) {
        return Stages.allOf(claims, Acquisition::outcome);
    }

    /** Returns why a claim that has answered was not granted, or null if it was. */
    static @Nullable Supplier<LockException> failureOf(Acquisition claim) {
        return claim.outcome().join();
    }
}

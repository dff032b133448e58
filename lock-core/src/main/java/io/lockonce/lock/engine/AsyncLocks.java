package io.lockonce.lock.engine;

import io.lockonce.internal.Daemons;
import io.lockonce.internal.Stages;
import io.lockonce.lock.AsyncLockHandle;
import io.lockonce.lock.LockCallback;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.spi.Claim;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Locks that belong to some work, and not to a thread. */
final class AsyncLocks {

    private final ThreadLocks threadLocks;

    /**
     * It has no bound, since a callback may wait for a lock whose grant needs another of its threads. It is never
     * shut down, so that callers still hear of work that ends after the engine. Idle threads end.
     */
    private final Executor callbacks = Executors.newCachedThreadPool(Daemons.named("lockonce-async"));

    AsyncLocks(ThreadLocks threadLocks) {
        this.threadLocks = threadLocks;
    }

    CompletableFuture<AsyncLockHandle> acquire(
            BackendDriver driver, LockRequest request, List<AsyncLockHandle> enclosing) {
        Terms terms = Terms.of(driver, request, null);
        AsyncHandle handle = new AsyncHandle(request, driver.scheduler, callbacks);
        CompletableFuture<AsyncLockHandle> result = new CompletableFuture<>();
        try {
            List<String> missing = reenter(handle, terms, enclosing);
            if (missing.isEmpty()) {
                handle.startLimits(request, null);
                return CompletableFuture.completedFuture(handle);
            }
            Pursuit pursuit = AllKeys.begin(terms, missing);
            pursuit.outcome().thenAcceptAsync(won -> deliver(won, request, handle, result), callbacks);
            // Anything but this handle, as from orTimeout, means that nobody will close it.
            result.whenComplete((given, failure) -> {
                if (!handle.equals(given)) {
                    pursuit.abandon();
                    var unused = handle.end();
                }
            });
        } catch (RuntimeException e) {
            var unused = handle.end();
            throw e;
        }
        return result;
    }

    private static List<String> reenter(AsyncHandle handle, Terms terms, List<AsyncLockHandle> enclosing) {
        List<String> missing = new ArrayList<>(1);
        for (String key : handle.keys()) {
            if (handle.grantOf(terms.driver(), key) != null) {
                continue;
            }
            Grant grant = enclosing.stream()
                    .map(outer -> outer instanceof AsyncHandle own ? own.grantOf(terms.driver(), key) : null)
                    .filter(Objects::nonNull)
                    .findFirst()
                    .orElse(null);
            if (grant != null && grant.retain()) {
                handle.enter(grant);
                grant.checkCovers(key, terms);
                grant.checkHeld();
            } else {
                missing.add(key);
            }
        }
        return missing;
    }

    private static void deliver(
            Supplier<Grant> won, LockRequest request, AsyncHandle handle, CompletableFuture<AsyncLockHandle> result) {
        try {
            Grant grant = won.get();
            if (handle.enter(grant)) {
                handle.grants.forEach(Grant::checkHeld);
                handle.startLimits(request, grant);
                result.complete(handle);
            }
        } catch (RuntimeException e) {
            result.completeExceptionally(e);
        }
    }

    <T> CompletableFuture<T> execute(
            BackendDriver driver, LockRequest request, LockCallback<? extends CompletionStage<T>, ?> work) {
        Pursuit pursuit = AllKeys.begin(Terms.of(driver, request, null), request.keys());
        CompletableFuture<T> result = new CompletableFuture<>();
        AtomicBoolean decided = new AtomicBoolean();
        pursuit.outcome()
                .thenAcceptAsync(
                        won -> {
                            if (!decided.getAndSet(true)) {
                                Stages.relay(Stages.call(() -> run(request, won.get(), work)), result);
                            }
                        },
                        callbacks);
        result.whenComplete((value, failure) -> {
            if (!decided.getAndSet(true)) {
                pursuit.abandon();
            }
        });
        return result;
    }

    <T> CompletableFuture<T> executeHere(
            BackendDriver driver, LockRequest request, LockCallback<? extends CompletionStage<T>, ?> work) {
        Terms terms = Terms.of(driver, request, null);
        List<String> keys = request.keys();
        for (String key : keys) {
            Hold own = ThreadHolds.find(driver, key);
            if (own != null && Math.min(own.grant().limit(), terms.limit()) == Claim.EXCLUSIVE) {
                throw Failures.heldByCaller(key);
            }
        }
        return run(request, threadLocks.await(request, true, () -> AllKeys.begin(terms, keys)), work);
    }

    /**
     * Until the callback returns, its thread holds the lock too: nested calls re-enter it, a commit checks it, and a
     * transaction around the call keeps it.
     */
    private <T> CompletableFuture<T> run(
            LockRequest request, Grant grant, LockCallback<? extends CompletionStage<T>, ?> work) {
        AsyncHandle handle = new AsyncHandle(request, grant.driver().scheduler, callbacks);
        handle.enter(grant);
        grant.retain();
        CompletionStage<T> stage;
        try {
            Handle onThread = threadLocks.open(request, grant);
            handle.startLimits(request, grant);
            stage = ThreadLocks.run(
                    onThread,
                    same -> Objects.requireNonNull(
                            CurrentLock.during(handle, work), "The work returned null, not a stage."));
            onThread.closeQuietly();
        } catch (Throwable failure) {
            stage = CompletableFuture.failedFuture(failure);
        }
        CompletableFuture<T> result = new CompletableFuture<>();
        stage.whenComplete((value, failure) -> handle.end()
                .thenAcceptAsync(
                        loss -> {
                            Throwable thrown = failure == null ? loss.orElse(null) : Stages.unwrap(failure);
                            if (thrown == null) {
                                result.complete(value);
                                return;
                            }
                            if (!(thrown instanceof LockLostException)
                                    && Stream.of(thrown.getSuppressed())
                                            .noneMatch(LockLostException.class::isInstance)) {
                                loss.ifPresent(thrown::addSuppressed);
                            }
                            result.completeExceptionally(thrown);
                        },
                        callbacks));
        return result;
    }
}

package io.lockonce.lock.internal.ownership;

import io.lockonce.internal.Daemons;
import io.lockonce.internal.Stages;
import io.lockonce.lock.AsyncLockHandle;
import io.lockonce.lock.LockCallback;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.internal.acquisition.BackendDriver;
import io.lockonce.lock.internal.keys.AcquiredKeys;
import io.lockonce.lock.internal.keys.AllKeys;
import io.lockonce.lock.internal.keys.PendingRequest;
import io.lockonce.lock.internal.request.LockFailures;
import io.lockonce.lock.internal.request.ResolvedRequest;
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
public final class AsyncLocks {

    private final ThreadLocks threadLocks;

    /**
     * It has no bound, since a callback may wait for a lock whose grant needs another of its threads. It is never
     * shut down, so that callers still hear of work that ends after the engine. Idle threads end.
     */
    private final Executor callbacks = Executors.newCachedThreadPool(Daemons.named("lockonce-async"));

    public AsyncLocks(ThreadLocks threadLocks) {
        this.threadLocks = threadLocks;
    }

    public CompletableFuture<AsyncLockHandle> acquire(
            BackendDriver driver, LockRequest request, List<AsyncLockHandle> enclosing) {
        ResolvedRequest resolved = driver.resolve(request, null);
        AsyncHandle handle = new AsyncHandle(request, driver.scheduler(), callbacks, threadLocks);
        CompletableFuture<AsyncLockHandle> result = new CompletableFuture<>();
        try {
            List<String> missing = reenter(handle, driver, resolved, enclosing);
            if (missing.isEmpty()) {
                handle.startLimits(request, null);
                return CompletableFuture.completedFuture(handle);
            }
            PendingRequest pendingRequest = AllKeys.begin(driver, resolved, missing);
            pendingRequest.outcome().thenAcceptAsync(won -> deliver(won, request, handle, result), callbacks);
            // Anything but this handle, as from orTimeout, means that nobody will close it.
            result.whenComplete((given, failure) -> {
                if (!handle.equals(given)) {
                    pendingRequest.abandon();
                    var unused = handle.end();
                }
            });
        } catch (RuntimeException e) {
            var unused = handle.end();
            throw e;
        }
        return result;
    }

    private static List<String> reenter(
            AsyncHandle handle, BackendDriver driver, ResolvedRequest resolved, List<AsyncLockHandle> enclosing) {
        List<String> missing = new ArrayList<>(1);
        for (String key : handle.keys()) {
            if (handle.acquiredFor(driver, key) != null) {
                continue;
            }
            AcquiredKeys acquired = enclosing.stream()
                    .map(outer -> outer instanceof AsyncHandle own ? own.acquiredFor(driver, key) : null)
                    .filter(Objects::nonNull)
                    .findFirst()
                    .orElse(null);
            if (acquired != null && acquired.retain()) {
                handle.enter(acquired);
                acquired.checkCovers(key, resolved);
                acquired.checkHeld();
            } else {
                missing.add(key);
            }
        }
        return missing;
    }

    private static void deliver(
            Supplier<AcquiredKeys> won,
            LockRequest request,
            AsyncHandle handle,
            CompletableFuture<AsyncLockHandle> result) {
        try {
            AcquiredKeys acquired = won.get();
            if (handle.enter(acquired)) {
                handle.allAcquired.forEach(AcquiredKeys::checkHeld);
                handle.startLimits(request, acquired);
                result.complete(handle);
            }
        } catch (RuntimeException e) {
            result.completeExceptionally(e);
        }
    }

    public <T> CompletableFuture<T> execute(
            BackendDriver driver, LockRequest request, LockCallback<? extends CompletionStage<T>, ?> work) {
        PendingRequest pendingRequest = AllKeys.begin(driver, driver.resolve(request, null), request.keys());
        CompletableFuture<T> result = new CompletableFuture<>();
        AtomicBoolean decided = new AtomicBoolean();
        pendingRequest
                .outcome()
                .thenAcceptAsync(
                        won -> {
                            if (!decided.getAndSet(true)) {
                                Stages.relay(Stages.call(() -> run(request, won.get(), work)), result);
                            }
                        },
                        callbacks);
        result.whenComplete((value, failure) -> {
            if (!decided.getAndSet(true)) {
                pendingRequest.abandon();
            }
        });
        return result;
    }

    public <T> CompletableFuture<T> executeHere(
            BackendDriver driver, LockRequest request, LockCallback<? extends CompletionStage<T>, ?> work) {
        ResolvedRequest resolved = driver.resolve(request, null);
        List<String> keys = request.keys();
        for (String key : keys) {
            ThreadOwnership own = ThreadLockState.find(driver, key);
            if (own != null && Math.min(own.acquired().limit(), resolved.limit()) == Claim.EXCLUSIVE) {
                throw LockFailures.heldByCaller(key);
            }
        }
        return run(request, threadLocks.await(request, true, () -> AllKeys.begin(driver, resolved, keys)), work);
    }

    /**
     * Until the callback returns, its thread holds the lock too: nested calls re-enter it, a commit checks it, and a
     * transaction around the call keeps it.
     */
    private <T> CompletableFuture<T> run(
            LockRequest request, AcquiredKeys acquired, LockCallback<? extends CompletionStage<T>, ?> work) {
        AsyncHandle handle = new AsyncHandle(request, acquired.driver().scheduler(), callbacks, threadLocks);
        handle.enter(acquired);
        acquired.retain();
        CompletionStage<T> stage;
        try {
            ThreadHandle onThread = threadLocks.open(request, acquired);
            handle.startLimits(request, acquired);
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

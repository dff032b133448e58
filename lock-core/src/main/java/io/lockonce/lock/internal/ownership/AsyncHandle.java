package io.lockonce.lock.internal.ownership;

import io.lockonce.internal.Scheduler;
import io.lockonce.internal.Stages;
import io.lockonce.lock.AsyncLockHandle;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.internal.acquisition.BackendDriver;
import io.lockonce.lock.internal.keys.AcquiredKeys;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** An entry into acquired keys that belongs to no thread. */
final class AsyncHandle extends AbstractHandle implements AsyncLockHandle {

    final ThreadLocks threadLocks;
    private final Executor callbacks;

    AsyncHandle(LockRequest request, Scheduler scheduler, Executor callbacks, ThreadLocks threadLocks) {
        super(request, scheduler);
        this.threadLocks = threadLocks;
        this.callbacks = callbacks;
    }

    /**
     * Takes over one use of the acquired keys. Returns false, having given that back, if the handle has been closed.
     */
    boolean enter(AcquiredKeys acquired) {
        synchronized (this) {
            if (!closed) {
                allAcquired = plus(allAcquired, acquired);
                acquired.watch(this);
                return true;
            }
        }
        var unused = acquired.release();
        return false;
    }

    /** Returns what this handle has acquired for the key, if it is open and has the key. */
    @Nullable
    AcquiredKeys acquiredFor(BackendDriver driver, String key) {
        return closed
                ? null
                : allAcquired.stream()
                        .filter(acquired -> acquired.driver().equals(driver) && acquired.of(key) != null)
                        .findFirst()
                        .orElse(null);
    }

    @Override
    public CompletionStage<LockLostException> whenLost() {
        CompletableFuture<LockLostException> lost = new CompletableFuture<>();
        onLost((OwnListener) () -> lost.completeAsync(() -> Objects.requireNonNull(loss(null)), callbacks));
        return lost;
    }

    @Override
    public CompletionStage<Void> closeAsync() {
        // The release completes on a thread of the store's or on the timer, where callers' code must not run.
        return end().thenAcceptAsync(AsyncHandle::throwIfLost, callbacks);
    }

    @Override
    public void close() {
        throwIfLost(end().join());
    }

    /** Completes, always normally and on any thread, with the loss if there was one. */
    CompletableFuture<Optional<LockLostException>> end() {
        synchronized (this) {
            if (closed) {
                return CompletableFuture.completedFuture(Optional.empty());
            }
            closed = true;
        }
        LockLostException loss = loss(null);
        if (loss != null) {
            announceLoss();
        }
        stopLimits();
        allAcquired.forEach(acquired -> acquired.unwatch(this));
        return Stages.allOf(allAcquired, AcquiredKeys::release).thenApply(released -> Optional.ofNullable(loss));
    }

    private static void throwIfLost(Optional<LockLostException> loss) {
        if (loss.isPresent()) {
            throw loss.get();
        }
    }
}

package io.lockonce.lock;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.locks.Lock;

/**
 * Takes locks that exclude every other thread, in any JVM, that uses the same store.
 *
 * <p>Locks are fair and re-entrant, and are renewed for as long as the holder works. A lock that is released inside
 * a transaction stays held until that transaction completes. Implementations are thread-safe.
 *
 * <p>Any method that takes a lock may throw {@link LockInterruptedException} if the thread is interrupted first,
 * {@link LockBackendException} if the store cannot answer, and a plain {@link LockException} if the application is
 * shutting down, the backend cannot do what the request asks, the caller holds the key with fewer rights than it
 * asks for, or the surrounding transaction would not see the last holder's commit. Nothing stays locked then.
 */
public interface LockTemplate {

    /**
     * Runs the callback under the lock and returns its result.
     *
     * @throws E whatever the callback throws, unwrapped. If the lock was lost too, a {@link LockLostException} is
     *     attached as suppressed.
     * @throws LockTimeoutException if the lock stayed taken for the whole wait; the callback has not run
     * @throws LockLostException if the lock was lost while the callback ran; its effects so far remain
     */
    <T, E extends Throwable> T execute(LockRequest request, LockCallback<T, E> callback) throws E;

    /** As {@link #execute(LockRequest, LockCallback)}, with the default wait, lease and backend. */
    default <T, E extends Throwable> T execute(String key, LockCallback<T, E> callback) throws E {
        return execute(LockRequest.of(key), callback);
    }

    /**
     * Runs the callback under whichever of the request's {@link LockRequest#segments(int) segments} is free first. A
     * callback that finds its segment empty must change nothing and return an empty {@code Optional}. That segment is
     * then released at once, even inside a transaction, and the callback runs again on another.
     *
     * @return the first result that is present, or empty if every segment has said so
     * @throws LockTimeoutException if the segments that were left stayed taken for the whole wait
     * @throws IllegalArgumentException if the request has no segments, has picked one, or has a minimum hold
     */
    <T, E extends Throwable> Optional<T> executeOnAnySegment(LockRequest request, LockCallback<Optional<T>, E> callback)
            throws E;

    /**
     * Waits for the lock without blocking, calls the callback on a shared thread, and holds the lock until the stage
     * that it returns has completed. The call never re-enters, and takes no part in the caller's transaction.
     *
     * <p>The result completes after the release, and fails with whatever {@link #execute} would throw. Cancelling it
     * ends a wait; work that has begun goes on, under the lock.
     */
    <T> CompletableFuture<T> executeAsync(LockRequest request, LockCallback<? extends CompletionStage<T>, ?> callback);

    /**
     * As {@link #executeAsync}, but waits and calls the callback on the calling thread, within its transaction. If that
     * thread holds the lock itself, the call times out at once.
     */
    <T> CompletableFuture<T> executeUntilComplete(
            LockRequest request, LockCallback<? extends CompletionStage<T>, ?> callback);

    /**
     * Takes the lock without blocking and without re-entering. The result completes on a shared thread, and fails with
     * whatever {@link #acquire} would throw. If cancelling it succeeds, nothing stays locked; otherwise the caller must
     * close the handle.
     */
    default CompletableFuture<AsyncLockHandle> acquireAsync(LockRequest request) {
        return acquireAsync(request, List.of());
    }

    /**
     * As {@link #acquireAsync(LockRequest)}, but re-enters the locks of those enclosing handles that are still open.
     * Such a lock is released with the last of its handles.
     */
    CompletableFuture<AsyncLockHandle> acquireAsync(LockRequest request, List<AsyncLockHandle> enclosing);

    /**
     * Takes the lock for the current thread, which must close the handle.
     *
     * @throws LockTimeoutException if the lock stayed taken for the whole wait
     */
    LockHandle acquire(LockRequest request);

    /**
     * As {@link #acquire}, but empty if the lock stayed taken for the request's whole wait. A store that cannot answer
     * is still an exception.
     */
    default Optional<LockHandle> tryAcquire(LockRequest request) {
        try {
            return Optional.of(acquire(request));
        } catch (LockTimeoutException taken) {
            return Optional.empty();
        }
    }

    /**
     * Returns the lock as a {@link Lock}, with the default lease and backend. All views of one key are the same lock.
     * {@code lock()} waits without end, {@code unlock()} behaves as {@link LockHandle#close()}, and conditions are not
     * supported.
     */
    Lock asLock(String key);
}

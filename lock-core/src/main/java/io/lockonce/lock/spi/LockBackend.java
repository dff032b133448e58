package io.lockonce.lock.spi;

import io.lockonce.lock.LockBackendException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionStage;

/**
 * Speaks to one store for one engine. The engine does all the waiting, retrying and timing.
 *
 * <p>No method but {@link #close} may block, since the engine calls them from its timer. Every operation must tolerate
 * running twice, and may be called again before an earlier call has been answered. A stage that fails with a {@link
 * LockBackendException} is a refusal that asking again would not change, and ends a wait at once; any other failure
 * means that the outcome is unknown.
 */
public interface LockBackend extends AutoCloseable {

    /** Returns the name by which requests choose this backend. */
    String name();

    /**
     * Starts to connect, and completes when that has worked. Called once, before any operation. If the store is set up
     * wrongly, the stage fails with an {@link IllegalArgumentException}, which stops an application's start-up.
     */
    CompletionStage<Void> start(BackendListener listener);

    /**
     * Called in place of {@link #start} on a backend that follows one which the engine has closed. The store is then
     * not new to this JVM, even if it looks so.
     */
    default CompletionStage<Void> restart(BackendListener listener) {
        return start(listener);
    }

    /**
     * Asks for the lock. A claim that holds it already is granted again, with the same token and a fresh lease.
     *
     * @param queue whether a claim that is not granted takes a place in the store's first-in, first-out queue, or keeps
     *     the one it has. The engine asks again about every 300 ms while it waits, or up to 600 ms for a claim that
     *     is {@linkplain AcquireOutcome.Taken#turnsAhead far back}. If false, a claim that is not granted leaves
     *     nothing in the store.
     */
    CompletionStage<AcquireOutcome> acquire(Claim claim, boolean queue);

    /** Extends the leases of granted claims, answering in the same order. It never brings a lock back. */
    CompletionStage<List<Renewal>> renew(List<Claim> claims);

    /**
     * Removes the claim's lock or place in the queue, if it has one, and wakes the waiters that can now enter. The
     * engine retries for a lease; a backend whose entries do not lapse by then must go on trying by itself.
     */
    CompletionStage<Void> release(Claim claim);

    /**
     * As {@link #release}, for a claim with an acquire whose outcome is unknown. That acquire must leave nothing
     * behind, even if it reaches the store after this call. The default suits backends that cannot reorder the two.
     */
    default CompletionStage<Void> cancel(Claim claim) {
        return release(claim);
    }

    /** Reads who holds and who awaits a key. */
    CompletionStage<LockState> inspect(String key);

    /**
     * Lists about {@code size} of the keys that are held, in bounded time and without holding up the store. It needs
     * {@link Ability#ADMINISTRATION}.
     *
     * @param cursor empty for the first page. One that no page gave may fail with an {@link IllegalArgumentException}.
     */
    default CompletionStage<KeyPage> list(String cursor, int size) {
        throw new UnsupportedOperationException();
    }

    /**
     * Has the store refuse this holder's renewals, and answers whether it is a holder. The lock must stay taken until
     * that owner releases it or its lease lapses. It needs {@link Ability#ADMINISTRATION}.
     */
    default CompletionStage<Boolean> revoke(String key, String owner) {
        throw new UnsupportedOperationException();
    }

    /** Returns what this backend offers beyond exclusive locks. */
    default Set<Ability> abilities() {
        return Set.of();
    }

    /**
     * Tells whether the next waiter of this JVM may carry on under a holder's claim, which saves two round trips. It
     * may not if the store knows the lock by {@link Claim#thread}.
     */
    default boolean allowsHandOff() {
        return true;
    }

    /**
     * Returns the names by which the store's other clients know these keys, where they differ. It is called once for a
     * request, on the caller's thread, so it may read that thread's tenant. The names come back as {@link Claim#alias}.
     */
    default Map<String, String> aliases(List<String> keys) {
        return Map.of();
    }

    /** Returns how many times a lease should be renewed within its validity. */
    default int renewalsPerLease() {
        return 3;
    }

    /** Closes what the backend has opened. Locks that are still held must be left to lapse, not freed at once. */
    @Override
    void close();
}

package io.lockonce.lock.spi;

import io.lockonce.lock.LockException;
import io.lockonce.lock.LockRequest;
import org.jspecify.annotations.Nullable;

/**
 * Hears what an engine does, for metrics and traces. Its methods run on the caller's thread or in a pool, so a slow one
 * delays the call that it observes, but no renewal and no news of a loss. What they throw is logged, and changes
 * nothing.
 */
public interface LockObserver {

    /**
     * Called on the caller's thread when a request starts to wait. Re-entry is no wait.
     *
     * @param name the request's {@link LockRequest#name() name}, or {@code other} once the engine has seen 500 others
     * @param key the key, or the first of several
     */
    Attempt begin(String name, String backend, String key);

    /** Reports the answer for one lease. A store that fails, or is silent for two seconds, answers "unknown". */
    default void renewed(String backend, Renewal answer) {}

    /** One request. It is told either {@link #refused}, or {@link #acquired} and then {@link #ended}, once each. */
    interface Attempt {

        /** The wait has ended without the lock. The failure is null if the caller gave up, as on an interrupt. */
        void refused(@Nullable LockException failure);

        /** The wait has ended with the lock. */
        void acquired();

        /** The hold has ended, by its release or by its loss. */
        default void ended(boolean lost) {}
    }
}

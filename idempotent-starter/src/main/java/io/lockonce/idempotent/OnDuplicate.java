package io.lockonce.idempotent;

/** What a duplicate gets. Either way, the work runs once. */
public enum OnDuplicate {

    /** The first call's result, after waiting for it if need be. */
    REPLAY,

    /**
     * An {@link IdempotencyDuplicateException}, at once, even while the first call runs. No result is stored, so the
     * method may return what cannot be replayed.
     *
     * <p>A message listener does not throw: its duplicate waits while the first call runs, and is then acknowledged.
     */
    REJECT
}

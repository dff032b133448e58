package io.lockonce.lock.spi;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What a store knows of one key.
 *
 * @param holders the owners that hold the lock
 * @param waiters the owners that wait for it, next in line first; each JVM has one there at most, or a run of readers
 * @param since when an owner got the lock or began to wait, on the store's clock, if the store can tell
 * @param revoked the holders whose renewals are {@linkplain LockBackend#revoke refused}
 */
public record LockState(List<String> holders, List<String> waiters, Map<String, Instant> since, Set<String> revoked) {

    /** For a store that keeps no times and revokes nothing. */
    public LockState(List<String> holders, List<String> waiters) {
        this(holders, waiters, Map.of(), Set.of());
    }
}

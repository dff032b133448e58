package io.lockonce.lock.etcd;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** This backend's claims that rely on a watch. They must see its own releases before etcd's event arrives. */
final class LocalWaiters {

    private final Map<String, Set<QueuedClaim>> byKey = new ConcurrentHashMap<>();

    void add(String key, QueuedClaim waiter) {
        byKey.compute(key, (same, known) -> {
            Set<QueuedClaim> waiters = known != null ? known : ConcurrentHashMap.newKeySet();
            waiters.add(waiter);
            return waiters;
        });
    }

    void remove(String key, QueuedClaim waiter) {
        byKey.computeIfPresent(key, (same, waiters) -> waiters.remove(waiter) && waiters.isEmpty() ? null : waiters);
    }

    void released(String key, long revision) {
        byKey.getOrDefault(key, Set.of()).forEach(waiter -> waiter.changedAt(revision));
    }
}

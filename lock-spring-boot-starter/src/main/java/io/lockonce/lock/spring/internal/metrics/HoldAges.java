package io.lockonce.lock.spring.internal.metrics;

import io.lockonce.lock.engine.LockEngine;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Reads the ages of the oldest holds when a gauge asks, so that taking a lock does nothing for them. */
final class HoldAges {

    /** One scrape reads a gauge for each name, and one visit to the engines serves them all. */
    private static final long FRESH_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private final List<LockEngine> engines;
    private final Map<List<String>, Long> nanos = new HashMap<>();
    private long readAt = System.nanoTime() - FRESH_NANOS;

    HoldAges(List<LockEngine> engines) {
        this.engines = engines;
    }

    /** Returns zero if no such lock is held. */
    synchronized long nanosOf(String name, String backend) {
        if (System.nanoTime() - readAt >= FRESH_NANOS) {
            nanos.clear();
            engines.stream()
                    .flatMap(engine -> engine.oldestHolds().stream())
                    .forEach(hold -> nanos.merge(
                            List.of(hold.name(), hold.backend()), hold.age().toNanos(), Math::max));
            readAt = System.nanoTime();
        }
        return nanos.getOrDefault(List.of(name, backend), 0L);
    }
}

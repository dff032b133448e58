package io.lockonce.lock.jdbc;

import io.lockonce.internal.Scheduler;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * Schedules at most one wake-up for each key. A wake-up makes all the key's readers ask again, so one wake-up for each
 * answer would multiply the requests.
 */
final class WakeUps {

    private final Map<String, Long> coming = new ConcurrentHashMap<>();
    private final Scheduler timers;
    private final Consumer<String> wake;

    WakeUps(Scheduler timers, Consumer<String> wake) {
        this.timers = timers;
        this.wake = wake;
    }

    /** Wakes the key's waiters after this time, or sooner. */
    void within(String key, long nanos) {
        long due = timers.nanoTime() + nanos;
        if (coming.merge(key, due, (known, asked) -> asked - known < 0 ? asked : known) == due) {
            timers.schedule(nanos, () -> {
                if (coming.remove(key, due)) {
                    wake.accept(key);
                }
            });
        }
    }
}

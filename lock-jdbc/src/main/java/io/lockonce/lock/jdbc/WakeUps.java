package io.lockonce.lock.jdbc;

import io.lockonce.internal.Scheduler;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * At most one coming wake-up for each key. One makes all the key's readers ask again, so one for each of their answers
 * would multiply.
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

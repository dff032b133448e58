package io.lockonce.lock.engine;

import io.lockonce.internal.Scheduler;
import java.time.Duration;

/** The time until which a claim stays in the store, however soon its work ends. The store sees it as a long lease. */
final class MinHold {

    private final Scheduler scheduler;

    private long until;

    MinHold(Scheduler scheduler) {
        this.scheduler = scheduler;
        until = scheduler.nanoTime();
    }

    synchronized void extendTo(Duration fromNow) {
        if (fromNow.compareTo(left()) > 0) {

            until = scheduler.nanoTime() + fromNow.toNanos();
        }
    }

    /** Rounds up to whole milliseconds, which is what stores count in. */
    synchronized Duration left() {
        long nanos = until - scheduler.nanoTime();
        return nanos <= 0 ? Duration.ZERO : Duration.ofMillis((nanos + 999_999) / 1_000_000);
    }
}

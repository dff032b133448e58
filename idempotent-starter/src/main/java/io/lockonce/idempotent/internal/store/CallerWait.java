package io.lockonce.idempotent.internal.store;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Tells a store how long the thread's caller will wait, so that it can sit out a switchover. A call may read and write
 * several records before its work begins, and they all share one deadline.
 */
public final class CallerWait {

    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final ThreadLocal<Long> DEADLINE = new ThreadLocal<>();

    private CallerWait() {}

    /** Makes the call with this deadline, on {@link System#nanoTime}. */
    public static <T> T until(long deadline, Supplier<T> call) {
        Long outer = DEADLINE.get();
        DEADLINE.set(deadline);
        try {
            return call.get();
        } finally {
            DEADLINE.set(outer);
        }
    }

    /** Pauses before another try. It returns false if no caller waits, its time is over, or it was interrupted. */
    public static boolean pause() {
        Long deadline = DEADLINE.get();
        long left = deadline == null ? 0 : deadline - System.nanoTime();
        if (left <= 0) {
            return false;
        }
        try {
            TimeUnit.NANOSECONDS.sleep(
                    Math.min(left, ThreadLocalRandom.current().nextLong(PAUSE_NANOS / 2, PAUSE_NANOS)));
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}

package io.lockonce.idempotent.internal.lease;

import io.lockonce.internal.Scheduler;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Repeats writes until they succeed. It tries one at a time, so a long backlog adds no load to a failing store. */
final class RetryQueue {

    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private final Scheduler scheduler;
    private final int capacity;
    private final Queue<Runnable> writes = new ArrayDeque<>();
    private boolean draining;
    private boolean closed;

    RetryQueue(Scheduler scheduler, int capacity) {
        this.scheduler = scheduler;
        this.capacity = capacity;
    }

    /** Queues a write that throws when it fails, unless the backlog is full. */
    synchronized void add(Runnable write) {
        if (writes.size() < capacity) {
            writes.add(write);
        }
        if (!draining) {
            draining = true;
            scheduler.dispatch(this::drain);
        }
    }

    synchronized void close() {
        closed = true;
    }

    private void drain() {
        for (Runnable write = next(); write != null; write = next()) {
            try {
                write.run();
            } catch (RuntimeException | Error stillFailing) {
                synchronized (this) {
                    writes.add(write);
                }
                scheduler.schedule(PAUSE_NANOS, () -> scheduler.dispatch(this::drain));
                return;
            }
        }
    }

    private synchronized @Nullable Runnable next() {
        draining = !closed && !writes.isEmpty();
        return draining ? writes.remove() : null;
    }
}

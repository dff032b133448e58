package io.lockonce.lock.engine;

import io.lockonce.faults.History;
import io.lockonce.internal.Scheduler;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.springframework.scheduling.config.Task;

/** Simulated time and random numbers. One thread runs every event, so a seed always gives the same run. */
public final class World {

    public final Random random;

    private final Queue<Event> events =
            new PriorityQueue<>(Comparator.comparingLong(Event::at).thenComparingLong(Event::order));
    private long now;
    private long scheduled;

    private record Event(long at, long order, Runnable task) {}

    public World(long seed) {
        random = new Random(seed);
    }

    public long now() {
        return now;
    }

    public static long millis(long millis) {
        return TimeUnit.MILLISECONDS.toNanos(millis);
    }

    public long upToMillis(int most) {
        return random.nextLong(millis(most) + 1);
    }

    public boolean chance(double odds) {
        return random.nextDouble() < odds;
    }

    public void after(long nanos, Runnable task) {
        events.add(new Event(now + Math.max(0, nanos), scheduled++, task));
    }

    /** Returns false if events were still coming at that time. */
    public boolean runUntil(long end) {
        while (!events.isEmpty() && now < end) {
            Event next = events.remove();
            now = Math.max(now, next.at());
            next.task().run();
        }
        return events.isEmpty();
    }

    /** Returns a time that is later than any that has been read. */
    long stamp() {
        return ++now;
    }

    /** A JVM's view of time. While it is frozen, its timers and replies wait. */
    public final class Jvm implements Scheduler {

        private long frozenUntil;
        private final Jvm process;
        private boolean closed;

        public Jvm() {
            process = this;
        }

        private Jvm(Jvm process) {
            this.process = process;
        }

        /** Returns a scheduler that freezes with this one, and is closed on its own. */
        public Scheduler newScheduler() {
            return new Jvm(this);
        }

        History.Fault freeze(String name, long length) {
            frozenUntil = now + length;
            return new History.Fault(
                    "pause", name, Set.of(History.Effect.FREEZES_WORKER), now, frozenUntil + millis(1));
        }

        @Override
        public long nanoTime() {
            return now;
        }

        @Override
        public Task schedule(long delayNanos, Runnable task) {
            AtomicBoolean cancelled = new AtomicBoolean();
            after(delayNanos, () -> {
                if (now < process.frozenUntil) {
                    // What piled up runs in any order, as threads do when they wake.
                    after(process.frozenUntil - now + random.nextInt(1_000), () -> runUnless(cancelled, task));
                } else {
                    runUnless(cancelled, task);
                }
            });
            return () -> cancelled.set(true);
        }

        private void runUnless(AtomicBoolean cancelled, Runnable task) {
            if (!cancelled.get() && !closed) {
                task.run();
            }
        }

        @Override
        public void dispatch(Runnable callback) {
            schedule(0, callback);
        }

        @Override
        public void close() {
            closed = true;
        }
    }
}

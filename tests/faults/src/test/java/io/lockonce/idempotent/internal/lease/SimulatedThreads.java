package io.lockonce.idempotent.internal.lease;

import io.lockonce.internal.Daemons;
import io.lockonce.internal.Scheduler;
import io.lockonce.lock.engine.World;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;

/** Lets blocking code run in simulated time. Only one thread runs at once, so a seed always gives the same run. */
final class SimulatedThreads {

    private static final Executor THREADS = Executors.newCachedThreadPool(Daemons.named("simulated"));

    final List<Throwable> failures = new ArrayList<>();
    private final World world;
    private final Semaphore worldsTurn = new Semaphore(0);

    SimulatedThreads(World world) {
        this.world = world;
    }

    void start(long delayNanos, Runnable body) {
        world.after(delayNanos, () -> {
            THREADS.execute(() -> {
                try {
                    body.run();
                } catch (RuntimeException | Error e) {
                    failures.add(e);
                } finally {
                    worldsTurn.release();
                }
            });
            worldsTurn.acquireUninterruptibly();
        });
    }

    void sleep(long nanos) {
        Semaphore ownTurn = new Semaphore(0);
        world.after(nanos, () -> {
            ownTurn.release();
            worldsTurn.acquireUninterruptibly();
        });
        worldsTurn.release();
        ownTurn.acquireUninterruptibly();
    }

    Scheduler scheduler() {
        Scheduler timers = world.new Jvm();
        return new Scheduler() {
            @Override
            public long nanoTime() {
                return world.now();
            }

            @Override
            public Task schedule(long delayNanos, Runnable task) {
                return timers.schedule(delayNanos, task);
            }

            @Override
            public void dispatch(Runnable callback) {
                start(0, callback);
            }

            @Override
            public void close() {}
        };
    }
}

package io.lockonce.internal;

import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

final class SystemScheduler implements Scheduler {

    private static final Logger log = BackgroundLogger.of(SystemScheduler.class);

    private final ScheduledThreadPoolExecutor timer;
    private final Executor callbacks;

    SystemScheduler(String name) {
        timer = new ScheduledThreadPoolExecutor(
                1, Daemons.named(name + "-timer"), new ThreadPoolExecutor.DiscardPolicy());
        timer.setRemoveOnCancelPolicy(true);
        // A timer that becomes the earliest wakes the thread. With this one ahead, the timeouts of calls never do.
        timer.scheduleWithFixedDelay(() -> {}, 1, 1, TimeUnit.SECONDS);
        callbacks = new CallbackPool(name + "-listener");
    }

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }

    @Override
    public Task schedule(long delayNanos, Runnable task) {
        Timer scheduled = new Timer(task);
        scheduled.future = timer.schedule(scheduled, delayNanos, TimeUnit.NANOSECONDS);
        return scheduled;
    }

    @Override
    public void dispatch(Runnable callback) {
        callbacks.execute(() -> runLogged(callback));
    }

    /** The callback threads end by themselves when idle, so a holder that outlives the scheduler can still be told. */
    @Override
    public void close() {
        timer.shutdownNow();
    }

    private static void runLogged(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | Error e) {
            log.error("A background task failed", e);
        }
    }

    /** One object in place of three wrappers, since every held lock has a timer. */
    private static final class Timer implements Task, Callable<Boolean> {

        private final Runnable task;
        private volatile @Nullable Future<?> future;

        Timer(Runnable task) {
            this.task = task;
        }

        @Override
        public Boolean call() {
            runLogged(task);
            return true;
        }

        @Override
        public void cancel() {
            Objects.requireNonNull(future).cancel(false);
        }
    }
}

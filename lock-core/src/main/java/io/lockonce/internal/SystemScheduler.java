package io.lockonce.internal;

import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

final class SystemScheduler implements Scheduler {

    private static final Logger log = LoggerFactory.getLogger(SystemScheduler.class);

    private final ScheduledThreadPoolExecutor timer;
    private final ThreadPoolExecutor callbacks;

    SystemScheduler(String name) {
        timer = new ScheduledThreadPoolExecutor(
                1, Daemons.named(name + "-timer"), new ThreadPoolExecutor.DiscardPolicy());
        timer.setRemoveOnCancelPolicy(true);
        // A timer that becomes the earliest wakes the thread. With this one ahead, the timeouts of calls never do.
        timer.scheduleWithFixedDelay(() -> {}, 1, 1, TimeUnit.SECONDS);
        callbacks = Daemons.pool(name + "-listener", 4);
    }

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }

    @Override
    public Task schedule(long delayNanos, Runnable task) {
        Future<?> scheduled = timer.schedule(() -> runLogged(task), delayNanos, TimeUnit.NANOSECONDS);
        return () -> scheduled.cancel(false);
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
}

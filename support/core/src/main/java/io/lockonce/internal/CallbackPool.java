package io.lockonce.internal;

import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Runs users' code. A few threads serve any number of quick callbacks. Whenever one has had to wait, the threads are
 * doubled, so slow callbacks delay the others only for a moment.
 */
final class CallbackPool implements Executor {

    private static final int USUAL_THREADS = 4;
    private static final int MAX_THREADS = 4_096;
    private static final Duration PATIENCE = Duration.ofMillis(25);

    private final ThreadPoolExecutor pool;
    private final AtomicBoolean watching = new AtomicBoolean();

    private record Waiting(Runnable callback, long since) implements Runnable {
        @Override
        public void run() {
            callback.run();
        }
    }

    CallbackPool(String name) {
        pool = Daemons.pool(name, USUAL_THREADS);
        pool.setMaximumPoolSize(MAX_THREADS);
    }

    @Override
    public void execute(Runnable callback) {
        pool.execute(new Waiting(callback, System.nanoTime()));
        watch();
    }

    private void watch() {
        if (!pool.getQueue().isEmpty() && !watching.getAndSet(true)) {
            Stages.after(PATIENCE).thenRun(this::resize);
        }
    }

    private void resize() {
        if (pool.getQueue().peek() instanceof Waiting first
                && System.nanoTime() - first.since() >= PATIENCE.toNanos()) {
            pool.setCorePoolSize(Math.min(MAX_THREADS, Math.max(USUAL_THREADS, 2 * pool.getPoolSize())));
        } else if (pool.getQueue().isEmpty()) {
            pool.setCorePoolSize(USUAL_THREADS);
        }
        watching.set(false);
        watch();
    }
}

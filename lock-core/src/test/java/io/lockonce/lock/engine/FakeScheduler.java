package io.lockonce.lock.engine;

import io.lockonce.internal.Scheduler;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;

/** A clock that moves only when told to. Timers and listeners run on the thread that moves it. */
final class FakeScheduler implements Scheduler {

    /** Close to overflow, which {@link System#nanoTime} is allowed to be. */
    private static final long ORIGIN = Long.MAX_VALUE - TimeUnit.SECONDS.toNanos(5);

    private final Queue<Timer> timers =
            new PriorityQueue<>(Comparator.comparingLong(Timer::at).thenComparingLong(Timer::order));
    private final Queue<Runnable> callbacks = new ConcurrentLinkedQueue<>();
    private volatile long elapsed;
    private long scheduled;
    private boolean closed;

    /** Runs after a timer is set, to let a test overtake the thread that set it. */
    volatile Runnable afterSchedule = () -> {};

    /** Runs after the next timer is cancelled, to let a test overtake the thread that cancelled it. */
    final AtomicReference<Runnable> afterNextCancel = new AtomicReference<>(() -> {});

    @Override
    public long nanoTime() {
        return ORIGIN + elapsed;
    }

    @Override
    public Task schedule(long delayNanos, Runnable task) {
        Timer timer;
        synchronized (this) {
            timer = new Timer(elapsed + Math.max(0, delayNanos), scheduled++, task);
            timers.add(timer);
        }
        afterSchedule.run();
        return () -> {
            cancel(timer);
            afterNextCancel.getAndSet(() -> {}).run();
        };
    }

    private synchronized void cancel(Timer timer) {
        timers.remove(timer);
    }

    @Override
    public void dispatch(Runnable callback) {
        callbacks.add(callback);
    }

    @Override
    public synchronized void close() {
        closed = true;
    }

    synchronized boolean isClosed() {
        return closed;
    }

    synchronized int pendingTimers() {
        return timers.size();
    }

    void advance(long millis) {
        long end = elapsed + TimeUnit.MILLISECONDS.toNanos(millis);
        for (Runnable task = next(end); task != null; task = next(end)) {
            task.run();
        }
    }

    /** Lets time pass with no timer firing, as in a paused JVM. */
    synchronized void pause(long millis) {
        elapsed += TimeUnit.MILLISECONDS.toNanos(millis);
    }

    private synchronized Runnable next(long end) {
        if (!callbacks.isEmpty()) {
            return callbacks.remove();
        }
        Timer due = closed || timers.isEmpty() || timers.peek().at() > end ? null : timers.remove();
        elapsed = Math.max(elapsed, due == null ? end : due.at());
        return due == null ? null : due.task();
    }

    private record Timer(long at, long order, Runnable task) {}
}

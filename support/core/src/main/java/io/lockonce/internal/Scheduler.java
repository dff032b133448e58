package io.lockonce.internal;

/** A monotonic clock with its timers. Tests put a fake one in its place. */
public interface Scheduler extends AutoCloseable {

    /** Returns a scheduler on {@link System#nanoTime}, whose daemon threads carry this name. */
    static Scheduler system(String name) {
        return new SystemScheduler(name);
    }

    /** Returns the time, which means something only as a difference from another reading. */
    long nanoTime();

    /** Runs a task, which must not block, after the delay. Once the scheduler is closed, it never runs. */
    Task schedule(long delayNanos, Runnable task);

    /** Runs users' code soon, on a thread where it cannot hold up a timer. */
    void dispatch(Runnable callback);

    @Override
    void close();

    /** A task that is waiting for its time. */
    @FunctionalInterface
    interface Task {

        /** Stands in where nothing is scheduled. */
        Task NONE = () -> {};

        /** Drops the task. One that is due may still run. */
        void cancel();
    }
}

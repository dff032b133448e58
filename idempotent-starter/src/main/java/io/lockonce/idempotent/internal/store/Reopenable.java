package io.lockonce.idempotent.internal.store;

import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Holds a resource that has connections. Closing waits for the uses in progress, and the next use opens it again. */
public final class Reopenable<T> {

    private final Supplier<T> factory;
    private final Consumer<T> closer;
    private final ReadWriteLock lock = new ReentrantReadWriteLock();
    private T current;
    private boolean open = true;
    private boolean closedForGood;

    /** One use of the resource. */
    @FunctionalInterface
    public interface Use<T, R, E extends Exception> {

        /** Uses it. */
        R of(T resource) throws E;
    }

    /** Opens the resource. */
    public Reopenable(Supplier<T> factory, Consumer<T> closer) {
        this.factory = factory;
        this.closer = closer;
        current = factory.get();
    }

    /** Uses the resource, after opening it again if it is closed. */
    public <R, E extends Exception> R use(Use<T, R, E> use) throws E {
        while (true) {
            lock.readLock().lock();
            try {
                if (open || closedForGood) {
                    return use.of(current);
                }
            } finally {
                lock.readLock().unlock();
            }
            reopen();
        }
    }

    /** Opens the resource again, unless it is open or closed for good. */
    public void reopen() {
        lock.writeLock().lock();
        try {
            if (!open && !closedForGood) {
                current = factory.get();
                open = true;
            }
        } finally {
            lock.writeLock().unlock();
        }
    }

    /** Waits for the uses in progress, and closes the resource. */
    public void close(boolean forGood) {
        lock.writeLock().lock();
        try {
            closedForGood |= forGood;
            if (open) {
                open = false;
                closer.accept(current);
            }
        } finally {
            lock.writeLock().unlock();
        }
    }
}

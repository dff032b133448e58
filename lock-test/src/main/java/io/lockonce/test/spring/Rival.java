package io.lockonce.test.spring;

import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockBackend;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A lock held as if by another JVM. It lasts until it is closed or the test method ends. */
public final class Rival implements AutoCloseable {

    private final List<Runnable> releases = new CopyOnWriteArrayList<>();

    Rival() {}

    boolean take(LockBackend backend, Claim claim) {
        releases.add(() -> backend.release(claim));
        return backend.acquire(claim, false).toCompletableFuture().join() instanceof AcquireOutcome.Granted;
    }

    /** Releases the lock to whoever waits. Any thread may call it, and a second call does nothing. */
    @Override
    public void close() {
        releases.forEach(Runnable::run);
    }
}

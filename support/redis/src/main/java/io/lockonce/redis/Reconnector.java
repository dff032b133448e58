package io.lockonce.redis;

import io.lockonce.internal.Daemons;
import io.lockonce.internal.Stages;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one connection usable by replacing it. A driver's own reconnecting is too slow for a lease: Lettuce backs off
 * for up to 30 s, and does not notice a peer that has gone silent.
 */
final class Reconnector<L extends ServerConnection> {

    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    private static final long KEEP_OPEN_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final ExecutorService connector = Executors.newCachedThreadPool(Daemons.named("lockonce-redis-connect"));
    private final Supplier<L> open;
    private volatile @Nullable L current;
    private @Nullable CompletableFuture<L> attempt;
    private volatile long attemptedAt;

    /** {@code open} blocks, possibly for much longer than callers can wait. */
    Reconnector(Supplier<L> open) {
        this.open = open;
    }

    /** Returns an open connection, or fails in bounded time. */
    CompletableFuture<L> get() {
        L connection = current;
        if (connection != null && connection.isOpen()) {
            return CompletableFuture.completedFuture(connection);
        }
        return Stages.within(ScriptRunner.TIMEOUT, reconnect());
    }

    /** Starts an attempt if there is no open connection. Attempts are spaced out: a proxy may close each one. */
    void keepOpen() {
        L connection = current;
        if ((connection == null || !connection.isOpen()) && System.nanoTime() - attemptedAt > KEEP_OPEN_PAUSE_NANOS) {
            reconnect();
        }
    }

    /** Returns the attempt that is under way, or a new one, for as long as it takes. */
    synchronized CompletableFuture<L> reconnect() {
        L connection = current;
        if (connector.isShutdown()) {
            return CompletableFuture.failedFuture(new IllegalStateException("The Redis connection is closed"));
        } else if (connection != null && connection.isOpen()) {
            return CompletableFuture.completedFuture(connection);
        }
        long now = System.nanoTime();
        if (attempt == null
                || connection != null
                || now - attemptedAt > (attempt.isDone() ? PAUSE_NANOS : ScriptRunner.TIMEOUT.toNanos())) {
            current = null;
            attemptedAt = now;
            attempt = CompletableFuture.supplyAsync(
                    () -> {
                        if (connection != null) {
                            connection.close();
                        }
                        return adopt(open.get());
                    },
                    connector);
        }
        return attempt;
    }

    /** Keeps the first connection that opens, however late. Otherwise a slow network would never connect. */
    private synchronized L adopt(L opened) {
        L existing = current;
        if (connector.isShutdown() || (existing != null && existing.isOpen())) {
            opened.close();
            return existing == null ? opened : existing;
        }
        current = opened;
        return opened;
    }

    /** Tells whether it has had no connection, and tried for none, for this long. */
    synchronized boolean isAbandoned(Duration time) {
        return attempt != null
                && (current == null || !current.isOpen())
                && System.nanoTime() - attemptedAt > time.toNanos();
    }

    void discard() {
        L connection = current;
        if (connection != null) {
            connection.close();
        }
    }

    void close() {
        synchronized (this) {
            connector.shutdown();
        }
        discard();
    }
}

package io.lockonce.redis;

import io.lockonce.internal.Stages;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Caches a query's result until a caller needs a newer one. Callers share a query that is still running. */
final class CachedQuery<T> {

    private final Supplier<CompletableFuture<T>> ask;
    private @Nullable CompletableFuture<T> latest;
    private long askedAt;

    CachedQuery(Supplier<CompletableFuture<T>> ask) {
        this.ask = ask;
    }

    CompletableFuture<T> noOlderThan(Duration age) {
        CompletableFuture<T> fresh;
        synchronized (this) {
            long now = System.nanoTime();
            if (latest != null && (!latest.isDone() || now - askedAt < age.toNanos())) {
                return latest;
            }
            askedAt = now;
            fresh = new CompletableFuture<>();
            latest = fresh;
        }
        Stages.relay(Stages.call(ask), fresh);
        return fresh;
    }
}

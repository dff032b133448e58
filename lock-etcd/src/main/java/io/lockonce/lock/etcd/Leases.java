package io.lockonce.lock.etcd;

import io.etcd.jetcd.api.LeaseGrantRequest;
import io.etcd.jetcd.api.LeaseGrpc;
import io.grpc.Status;
import io.lockonce.internal.Stages;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/**
 * Gives out etcd leases that were granted a moment ago. Claims share them, so most locks need no call for a lease.
 *
 * <p>A lease is never kept alive. A renewal moves its key to a newer lease instead. With keep-alives, a leader of etcd
 * 3.4 that wakes from a pause revokes leases which its successor has been extending, and their holders lose their keys
 * with no warning. But no member can take a lease for expired before its whole time has passed since the grant.
 */
final class Leases {

    /** A lease is given out for this part of its time. */
    private static final int REUSE_DIVISOR = 10;

    /** Keeps every {@link Lease#rank} at 16 digits. */
    private static final long FIRST_RANK = 1_000_000_000_000_000L;

    /**
     * One lease.
     *
     * @param rank higher for a lease of this backend that ends later
     */
    record Lease(long id, long askedAt, long nanos, long rank) {

        Duration leftAt(long time) {
            return Duration.ofNanos(askedAt + nanos - time);
        }

        boolean isDueForRenewal() {
            return System.nanoTime() - askedAt > nanos / 3;
        }
    }

    private record Pending(long askedAt, long seconds, CompletableFuture<Lease> lease) {

        boolean isFresh(long now) {
            return now - askedAt < TimeUnit.SECONDS.toNanos(seconds) / REUSE_DIVISOR
                    && !lease.isCompletedExceptionally();
        }
    }

    private final Connection connection;
    private final long origin = System.nanoTime();
    private final Map<Long, Pending> bySeconds = new ConcurrentHashMap<>();

    Leases(Connection connection) {
        this.connection = connection;
    }

    /** Runs a request that needs a lease of about this length. If etcd has lost the lease, the next gets another. */
    <T> CompletableFuture<T> with(Duration length, Function<Lease, CompletableFuture<T>> request) {
        Pending used = fresh(length.plusSeconds(1).minusNanos(1).toSeconds());
        return used.lease.thenCompose(request).whenComplete((reply, failure) -> {
            if (failure != null && Failures.is(Status.Code.NOT_FOUND, failure)) {
                bySeconds.remove(used.seconds, used);
            }
        });
    }

    private Pending fresh(long seconds) {
        long now = System.nanoTime();
        Pending made = new Pending(now, seconds, new CompletableFuture<>());
        Pending used = bySeconds.merge(seconds, made, (known, same) -> known.isFresh(now) ? known : made);
        if (used.equals(made)) {
            bySeconds.values().removeIf(other -> !other.isFresh(now));
            Stages.relay(Stages.call(() -> grant(seconds, now)), made.lease);
        }
        return used;
    }

    /** etcd raises a time that is below its minimum. */
    private CompletableFuture<Lease> grant(long seconds, long askedAt) {
        LeaseGrantRequest request =
                LeaseGrantRequest.newBuilder().setTTL(seconds).build();
        return connection
                .call(LeaseGrpc.getLeaseGrantMethod(), request, () -> {})
                .thenApply(granted -> {
                    long nanos = TimeUnit.SECONDS.toNanos(granted.getTTL());
                    long rank = FIRST_RANK + TimeUnit.NANOSECONDS.toMillis(askedAt + nanos - origin);
                    return new Lease(granted.getID(), askedAt, nanos, rank);
                });
    }
}

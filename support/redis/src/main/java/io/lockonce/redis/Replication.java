package io.lockonce.redis;

import io.lockonce.internal.Stages;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Decides when the writes that were made over one connection are safe from a failover. */
final class Replication {

    static final Duration WAIT = Duration.ofSeconds(1);

    private static final Duration COUNT_AGE = Duration.ofMillis(250);
    private static final Duration PAUSE = Duration.ofMillis(100);

    /** Sentinels ping once a second, so their confirmation can be that old when it is given. */
    private static final Duration CONFIRMATION_WAIT = Duration.ofMillis(1_500);

    private static final Duration CONFIRMATION_AGE = Duration.ofSeconds(2);

    private final ServerConnection connection;
    private final Address address;
    private final RedisOptions options;
    private final CachedQuery<Integer> replicas;
    private final CachedQuery<OptionalLong> confirmation;

    // Guarded by this.
    private @Nullable Long noReplicaSince;
    private long confirmedAt;
    private @Nullable CompletableFuture<Long> nextWait;
    private int nextCount;
    private boolean waiting;

    /** {@code count} asks how many replicas the primary has. */
    Replication(
            ServerConnection connection,
            Address address,
            RedisOptions options,
            Topology topology,
            Supplier<CompletableFuture<Integer>> count) {
        this.connection = connection;
        this.address = address;
        this.options = options;
        replicas = new CachedQuery<>(() -> count.get().thenApply(this::counted));
        confirmation =
                new CachedQuery<>(() -> topology.confirmedAt(address).exceptionally(failure -> OptionalLong.empty()));
    }

    /** Returns how many replicas the primary has, or fails if it has become one itself. */
    CompletableFuture<Integer> replicas() {
        return replicas.noOlderThan(COUNT_AGE);
    }

    /** Completes when every write that has been answered so far is safe from a failover. */
    CompletableFuture<Void> confirmWrites(int known) {
        int needed = options.acksNeeded(known);
        if (needed == 0) {
            return confirmRead(0);
        }
        return acknowledgements(needed)
                .thenCompose(count -> count >= needed
                        ? CompletableFuture.completedFuture(null)
                        : replicas()
                                .thenCompose(left -> options.acksNeeded(left) == 0
                                        ? awaitConfirmation(System.nanoTime())
                                        : CompletableFuture.failedFuture(tooFew(count, needed))));
    }

    /** Completes when a read can be trusted. A replaced primary would miss keys that the new primary has. */
    CompletableFuture<Void> confirmRead(int known) {
        return known == 0 && options.replicaAcks() == null
                ? awaitConfirmation(System.nanoTime())
                : CompletableFuture.completedFuture(null);
    }

    static IllegalStateException tooFew(long count, int needed) {
        return new IllegalStateException(
                count + " of " + needed + " Redis replicas acknowledged the write within " + WAIT.toMillis() + " ms");
    }

    private synchronized int counted(int count) {
        if (count > 0) {
            noReplicaSince = null;
        } else if (noReplicaSince == null) {
            noReplicaSince = System.nanoTime();
            confirmedAt = noReplicaSince - 1;
        }
        return count;
    }

    /**
     * A primary with no replica may be cut off. So it is trusted only if the Sentinels or the cluster confirmed it
     * after its last replica went away.
     */
    private CompletableFuture<Void> awaitConfirmation(long start) {
        if (isConfirmed(OptionalLong.empty())) {
            return CompletableFuture.completedFuture(null);
        }
        return confirmation.noOlderThan(PAUSE).thenCompose(at -> {
            if (isConfirmed(at)) {
                return CompletableFuture.completedFuture(null);
            } else if (System.nanoTime() - start > CONFIRMATION_WAIT.toNanos()) {
                throw new IllegalStateException("Redis at " + address + " has no replica, and its Sentinels or its"
                        + " cluster do not confirm that it is still the primary");
            }
            return Stages.after(PAUSE)
                    .thenCompose(paused -> replicas())
                    .thenCompose(count -> count > 0 ? confirmWrites(count) : awaitConfirmation(start));
        });
    }

    private synchronized boolean isConfirmed(OptionalLong at) {
        if (at.isPresent() && at.getAsLong() - confirmedAt > 0) {
            confirmedAt = at.getAsLong();
        }
        return noReplicaSince != null
                && confirmedAt - noReplicaSince >= 0
                && System.nanoTime() - confirmedAt < CONFIRMATION_AGE.toNanos();
    }

    /** {@code WAIT} blocks the connection, so there is one at a time, shared by all the writes before it. */
    private CompletableFuture<Long> acknowledgements(int needed) {
        CompletableFuture<Long> shared;
        synchronized (this) {
            if (nextWait == null) {
                nextWait = new CompletableFuture<>();
            }
            shared = nextWait;
            nextCount = needed;
            if (waiting) {
                return shared;
            }
            waiting = true;
        }
        sendWait();
        return shared;
    }

    private void sendWait() {
        CompletableFuture<Long> due;
        int count;
        synchronized (this) {
            due = nextWait;
            count = nextCount;
            nextWait = null;
            waiting = due != null;
        }
        if (due != null) {
            CompletableFuture<Long> reply = connection
                    .call("WAIT", String.valueOf(count), String.valueOf(WAIT.toMillis()))
                    .thenApply(acks -> (Long) acks.get(0));
            Stages.relay(reply.whenComplete((acks, failure) -> sendWait()), due);
        }
    }
}

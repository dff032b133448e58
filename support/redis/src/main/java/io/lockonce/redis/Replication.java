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

    /** Sentinels ping once a second, so their word can be that old when it is given. */
    private static final Duration WORD_WAIT = Duration.ofMillis(1_500);

    private static final Duration WORD_AGE = Duration.ofSeconds(2);

    private final ServerConnection connection;
    private final Address address;
    private final RedisOptions options;
    private final CachedQuery<Integer> replicas;
    private final CachedQuery<OptionalLong> word;

    // Guarded by this.
    private @Nullable Long aloneSince;
    private long vouchedAt;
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
        word = new CachedQuery<>(() -> topology.vouchedAt(address).exceptionally(failure -> OptionalLong.empty()));
    }

    /** Returns how many replicas the primary has, or fails if it has become one itself. */
    CompletableFuture<Integer> replicas() {
        return replicas.noOlderThan(COUNT_AGE);
    }

    /** Completes when every write that has been answered so far counts. */
    CompletableFuture<Void> confirm(int known) {
        int needed = options.acksNeeded(known);
        if (needed == 0) {
            return believe(0);
        }
        return acknowledgements(needed)
                .thenCompose(count -> count >= needed
                        ? CompletableFuture.completedFuture(null)
                        : replicas()
                                .thenCompose(left -> options.acksNeeded(left) == 0
                                        ? vouched(System.nanoTime())
                                        : CompletableFuture.failedFuture(tooFew(count, needed))));
    }

    /** Completes when a reply that wrote nothing counts: a replaced primary would say "gone" of what its heir has. */
    CompletableFuture<Void> believe(int known) {
        return known == 0 && options.replicaAcks() == null
                ? vouched(System.nanoTime())
                : CompletableFuture.completedFuture(null);
    }

    static IllegalStateException tooFew(long count, int needed) {
        return new IllegalStateException(
                count + " of " + needed + " Redis replicas acknowledged the write within " + WAIT.toMillis() + " ms");
    }

    private synchronized int counted(int count) {
        if (count > 0) {
            aloneSince = null;
        } else if (aloneSince == null) {
            aloneSince = System.nanoTime();
            vouchedAt = aloneSince - 1;
        }
        return count;
    }

    /**
     * A primary without a replica may be the cut-off side, so it needs a word that was given after it was left alone.
     */
    private CompletableFuture<Void> vouched(long start) {
        if (isVouched(OptionalLong.empty())) {
            return CompletableFuture.completedFuture(null);
        }
        return word.noOlderThan(PAUSE).thenCompose(at -> {
            if (isVouched(at)) {
                return CompletableFuture.completedFuture(null);
            } else if (System.nanoTime() - start > WORD_WAIT.toNanos()) {
                throw new IllegalStateException("Redis at " + address + " has no replica, and its Sentinels or its"
                        + " cluster do not confirm that it is still the primary");
            }
            return Stages.after(PAUSE)
                    .thenCompose(paused -> replicas())
                    .thenCompose(count -> count > 0 ? confirm(count) : vouched(start));
        });
    }

    private synchronized boolean isVouched(OptionalLong at) {
        if (at.isPresent() && at.getAsLong() - vouchedAt > 0) {
            vouchedAt = at.getAsLong();
        }
        return aloneSince != null && vouchedAt - aloneSince >= 0 && System.nanoTime() - vouchedAt < WORD_AGE.toNanos();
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

package io.lockonce.redis;

import io.lockonce.internal.BackgroundLogger;
import io.lockonce.internal.Stages;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/** A connection to a primary whose settings have been checked. */
final class Primary implements ServerConnection, Server {

    private static final Logger log = BackgroundLogger.of(Primary.class);

    /** An operator can change the eviction policy of a running server. */
    private static final long POLICY_AGE_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** Looking for a replica without {@code INFO} blocks the connection for 100 ms. */
    private static final Duration GUESS_AGE = Duration.ofSeconds(5);

    private final ServerConnection connection;
    private final Address address;
    private final Replication replication;
    private final Evaluator scripts;

    /** How many replicas it has, for a server that denies {@code INFO}. */
    private final @Nullable CachedQuery<Integer> guess;

    private final boolean hasEveryKey;
    private final RedisOptions options;
    private volatile int guessed;
    private volatile boolean evictsKeysWithTtl;
    private volatile long policyReadAt = System.nanoTime();

    private Primary(ServerSurvey.Findings found, Address address, RedisOptions options, Topology topology) {
        connection = found.connection();
        this.address = address;
        this.options = options;
        evictsKeysWithTtl = found.evictsKeysWithTtl();
        hasEveryKey = found.hasEveryKey();
        guess = found.hasInfo()
                ? null
                : new CachedQuery<>(
                        found.refusesWait() ? () -> CompletableFuture.completedFuture(0) : this::guessReplicas);
        replication = new Replication(connection, address, options, topology, this::countReplicas);
        scripts = new Evaluator(connection, found.whole());
    }

    @Override
    public boolean evictsKeysWithTtl() {
        long now = System.nanoTime();
        if (guess == null && now - policyReadAt > POLICY_AGE_NANOS) {
            policyReadAt = now;
            info("memory").thenAccept(this::followPolicy);
        }
        return evictsKeysWithTtl;
    }

    /** Only logs an unsafe policy: closing the connection would stop renewals, and every lock would be lost. */
    private void followPolicy(ServerInfo memory) {
        evictsKeysWithTtl = memory.evictsKeysWithTtl();
        try {
            memory.checkEviction("Redis at " + address, options);
        } catch (UnfitServerException e) {
            log.error("{}", e.getMessage());
        }
    }

    @Override
    public boolean hasEveryKey() {
        return hasEveryKey;
    }

    /** Blocks while it connects and checks the server. */
    static Primary open(Connector connector, Address address, RedisOptions options, Topology topology) {
        Primary primary = new Primary(
                ServerSurvey.of(() -> connector.toServer(address), address, options, topology),
                address,
                options,
                topology);
        try {
            // Fails for a replica.
            primary.replication.replicas().join();
            return primary;
        } catch (RuntimeException e) {
            primary.close();
            throw e;
        }
    }

    /** {@code asking} says that an {@code ASK} redirect led here, because the slot is moving to this server. */
    CompletableFuture<List<Object>> run(ScriptCall call, boolean asking) {
        if (call.isHint()) {
            // Keeps the policy fresh while the application is idle.
            var unused = evictsKeysWithTtl();
            return asking ? scripts.runAlone(call, true) : scripts.run(call);
        }
        // Asked first, so that no reply is trusted from a server that has become a replica.
        CompletableFuture<Integer> replicas = replication.replicas();
        CompletableFuture<List<Object>> reply = asking ? scripts.runAlone(call, true) : scripts.run(call);
        return Stages.then(
                replicas,
                count -> reply.thenCompose(
                        values -> (call.wrote().test(values) ? confirmWrites(count) : replication.confirmRead(count))
                                .thenApply(done -> values)));
    }

    private CompletableFuture<Void> confirmWrites(int replicas) {
        return replication.confirmWrites(replicas).whenComplete((done, failure) -> {
            // Without INFO, the replicas are counted again only on a new connection.
            if (failure != null && guess != null) {
                connection.close();
            }
        });
    }

    private CompletableFuture<Integer> countReplicas() {
        if (guess != null) {
            return guessed > 0 ? CompletableFuture.completedFuture(guessed) : guess.noOlderThan(GUESS_AGE);
        }
        return info("replication").thenApply(info -> {
            if (info.isReplica()) {
                connection.close();
                throw new TransientFailure("Redis at " + address + " is a replica, not a primary");
            }
            return info.replicas();
        });
    }

    private CompletableFuture<Integer> guessReplicas() {
        return connection.call("WAIT", "1", "100").handle((acks, failure) -> {
            if (failure != null && !RedisErrors.isDenial(failure)) {
                connection.close();
                throw new CompletionException(failure);
            }
            guessed = failure == null ? ((Long) acks.get(0)).intValue() : 0;
            return guessed;
        });
    }

    private CompletableFuture<ServerInfo> info(String section) {
        return connection.call("INFO", section).thenApply(reply -> new ServerInfo(String.valueOf(reply.get(0))));
    }

    @Override
    public boolean isOpen() {
        return connection.isOpen();
    }

    @Override
    public void close() {
        connection.close();
    }

    @Override
    public List<CompletableFuture<List<Object>>> send(List<List<String>> commands) {
        return connection.send(commands);
    }
}

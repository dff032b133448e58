package io.lockonce.redis;

import io.lockonce.internal.BackgroundLogger;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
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

    private Primary(ServerConnection connection, Address address, RedisOptions options, Topology topology) {
        this.connection = connection;
        this.address = address;
        this.options = options;
        Optional<ServerInfo> memory = unlessDenied(info("memory"));
        memory.ifPresent(info -> info.checkEviction("Redis at " + address, options));
        evictsKeysWithTtl = memory.map(ServerInfo::evictsKeysWithTtl).orElse(true);
        guess = memory.isPresent() && unlessDenied(info("replication")).isPresent()
                ? null
                : new CachedQuery<>(this::guessReplicas);
        replication = new Replication(connection, address, options, topology, this::countReplicas);
        if (options.acksNeeded(replication.replicas().join()) > 0
                && unlessDenied(connection.call("WAIT", "0", "0")).isEmpty()) {
            throw new UnfitServerException("Redis at " + address + " refuses WAIT, so its replicas cannot acknowledge"
                    + " a write, and a failover could lose a lock or a record. Allow WAIT, or accept the risk with"
                    + " lockonce.redis.replica-acks=0.");
        }
        boolean whole = isWholeServer();
        // Redis Enterprise looks like one server, and refuses a script whose keys are in two slots.
        hasEveryKey = whole
                && connection
                        .call("EVAL", "return {}", "2", "lockonce:{0}", "lockonce:{1}")
                        .handle((reply, failure) -> failure == null)
                        .join();
        scripts = new Evaluator(connection, whole);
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

    /**
     * Tells whether this is one plain server. A sharding proxy may route a script by its first key alone, and so put a
     * lock on a shard where other clients do not look. Such a proxy can forward {@code INFO}, but has no client id.
     */
    private boolean isWholeServer() {
        return unlessDenied(info("cluster")).filter(ServerInfo::isNoCluster).isPresent()
                && unlessDenied(connection.call("CLIENT", "ID")).isPresent();
    }

    /** Blocks while it checks the server. */
    static Primary over(ServerConnection connection, Address address, RedisOptions options, Topology topology) {
        try {
            return new Primary(connection, address, options, topology);
        } catch (RuntimeException e) {
            connection.close();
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
        return replicas.thenCompose(count -> reply.thenCompose(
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
                throw new IllegalStateException("Redis at " + address + " is a replica, not a primary");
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

    private static <T> Optional<T> unlessDenied(CompletableFuture<T> reply) {
        try {
            return Optional.of(reply.join());
        } catch (CompletionException e) {
            if (RedisErrors.isDenial(e)) {
                return Optional.empty();
            }
            throw e;
        }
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

package io.lockonce.redis;

import io.lockonce.internal.BackgroundLogger;
import io.lockonce.internal.Stages;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.slf4j.Logger;

/** Opens a connection to a primary, finds out what the server can do, and refuses one that is unfit. It blocks. */
final class ServerSurvey {

    private static final Logger log = BackgroundLogger.of(ServerSurvey.class);

    /** The hash tags 0 to 7 are spread over all of a cluster's slots. */
    private static final int SLOTS_TRIED = 8;

    private final Supplier<ServerConnection> open;
    private final Address address;
    private final Set<String> closingCommands = new HashSet<>();
    private ServerConnection connection;

    /**
     * What was found.
     *
     * @param hasInfo whether {@code INFO} shows its memory and its replicas
     * @param refusesWait whether {@code WAIT} is known not to work
     * @param whole whether it is one plain server. A sharding proxy may route a script by its first key alone, and so
     *     put a lock on a shard where other clients do not look.
     */
    record Findings(
            ServerConnection connection,
            boolean evictsKeysWithTtl,
            boolean hasInfo,
            boolean refusesWait,
            boolean whole,
            boolean hasEveryKey) {}

    private ServerSurvey(Supplier<ServerConnection> open, Address address) {
        this.open = open;
        this.address = address;
        connection = open.get();
    }

    static Findings of(Supplier<ServerConnection> open, Address address, RedisOptions options, Topology topology) {
        ServerSurvey survey = new ServerSurvey(open, address);
        try {
            return survey.find(options, topology);
        } catch (RuntimeException e) {
            survey.connection.close();
            throw e;
        }
    }

    static UnfitServerException oneNodeOfCluster(Address address) {
        return new UnfitServerException(
                "Redis at " + address + " is one node of a cluster, and others serve some of its"
                        + " slots. In place of this address, list the nodes in spring.data.redis.cluster.nodes.");
    }

    private Findings find(RedisOptions options, Topology topology) {
        Optional<ServerInfo> memory = info("memory");
        memory.ifPresent(info -> info.checkEviction("Redis at " + address, options));
        Optional<ServerInfo> replication = memory.isPresent() ? info("replication") : Optional.empty();
        boolean needsWait =
                options.acksNeeded(replication.map(ServerInfo::replicas).orElse(0)) > 0;
        boolean refusesWait =
                (needsWait || replication.isEmpty()) && ask("WAIT", "0", "0").isEmpty();
        if (needsWait && refusesWait) {
            throw new UnfitServerException("Redis at " + address + " refuses WAIT, so its replicas cannot acknowledge"
                    + " a write, and a failover could lose a lock or a record. If WAIT cannot be allowed, as on some"
                    + " managed services, accept that risk with lockonce.redis.replica-acks=0.");
        }
        replication.ifPresent(info -> warnIfTooFew(info.replicas(), options));
        Optional<ServerInfo> cluster = info("cluster");
        if (cluster.filter(ServerInfo::isCluster).isPresent() && !topology.followsRedirects() && redirects()) {
            throw oneNodeOfCluster(address);
        }
        // A sharding proxy can forward INFO, but has no client id.
        boolean whole = cluster.filter(ServerInfo::isNoCluster).isPresent()
                && ask("CLIENT", "ID").isPresent();
        // Redis Enterprise looks like one server, and refuses a script whose keys are in two slots.
        boolean hasEveryKey = whole
                && connection
                        .call("EVAL", "return {}", "2", "lockonce:{0}", "lockonce:{1}")
                        .handle((reply, failure) -> failure == null)
                        .join();
        return new Findings(
                connection,
                memory.map(ServerInfo::evictsKeysWithTtl).orElse(true),
                replication.isPresent(),
                refusesWait,
                whole,
                hasEveryKey);
    }

    private void warnIfTooFew(int replicas, RedisOptions options) {
        if (options.acksNeeded(replicas) > replicas) {
            log.warn(
                    "Redis at {} has {} replicas, and lockonce.redis.replica-acks is {}. Calls fail until it has more.",
                    address,
                    replicas,
                    options.replicaAcks());
        }
    }

    /** A proxy may call itself a cluster, and serve every slot. */
    private boolean redirects() {
        List<CompletableFuture<Boolean>> moved = IntStream.range(0, SLOTS_TRIED)
                .mapToObj(tag -> connection
                        .call("EVAL", "return {}", "1", "lockonce:{" + tag + "}")
                        .handle((reply, failure) ->
                                failure != null && RedisErrors.reply(failure).startsWith("MOVED")))
                .toList();
        return moved.stream().anyMatch(CompletableFuture::join);
    }

    private Optional<ServerInfo> info(String section) {
        return ask("INFO", section).map(reply -> new ServerInfo(String.valueOf(reply.get(0))));
    }

    /**
     * Returns nothing if the command is denied. Some proxies deny it by closing the socket. That is believed only if it
     * happens twice, and a new connection works each time.
     */
    private Optional<List<Object>> ask(String... command) {
        for (int tries = 0; tries < 2 && !closingCommands.contains(command[0]); tries++) {
            try {
                return Optional.of(connection.call(command).join());
            } catch (CompletionException e) {
                if (RedisErrors.isDenial(e)) {
                    return Optional.empty();
                } else if (RedisErrors.isReply(e) || Stages.unwrap(e) instanceof TimeoutException) {
                    throw e;
                }
                connection.close();
                connection = open.get();
                connection.call("PING").join();
            }
        }
        closingCommands.add(command[0]);
        return Optional.empty();
    }
}

package io.lockonce.redis;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Finds the primary in a fixed list of servers, by asking each for its role. */
final class StaticTopology implements Topology {

    private static final Duration REFRESH = Duration.ofSeconds(1);
    private static final Duration PAUSE = Duration.ofMillis(50);
    private static final Duration GRACE = Duration.ofMillis(200);

    private final List<Address> servers;
    private final boolean followsReplicas;
    private final ConnectionRegistry<ServerConnection> connections;
    private final CachedQuery<Choice> choices = new CachedQuery<>(this::ask);
    private volatile @Nullable Primaries known;

    /**
     * What a server says of itself.
     *
     * @param history is the same for one server under two names, such as a reader endpoint that leads to the primary
     */
    private record Role(Address server, @Nullable Address primary, boolean hasReplicas, String history) {}

    private record Choice(Primaries primary, long askedAt) {}

    /** {@code followsReplicas} says that a replica may name a primary that is not in the list. */
    StaticTopology(List<Address> servers, boolean followsReplicas, Connector connector) {
        this.servers = servers;
        this.followsReplicas = followsReplicas;
        connections = new ConnectionRegistry<>(connector::toServer);
    }

    /** It keeps asking in the background, because a replaced primary may never be told. */
    @Override
    public CompletableFuture<Primaries> primaries() {
        Primaries last = known;
        CompletableFuture<Choice> latest = choices.noOlderThan(last == null ? PAUSE : REFRESH);
        return last == null ? latest.thenApply(Choice::primary) : CompletableFuture.completedFuture(last);
    }

    @Override
    public CompletableFuture<Primaries> refresh(Address suspect) {
        return choices.noOlderThan(PAUSE).thenApply(Choice::primary);
    }

    @Override
    public CompletableFuture<OptionalLong> confirmedAt(Address primary) {
        return choices.noOlderThan(PAUSE)
                .thenApply(choice -> choice.primary().all().contains(primary)
                        ? OptionalLong.of(choice.askedAt())
                        : OptionalLong.empty());
    }

    @Override
    public void close() {
        connections.close();
    }

    private CompletableFuture<Choice> ask() {
        long askedAt = System.nanoTime();
        List<CompletableFuture<Role>> questions = servers.stream()
                .map(server -> roleOf(server)
                        .thenCompose(role -> followsReplicas && role.primary() != null
                                ? roleOf(role.primary())
                                : CompletableFuture.completedFuture(role)))
                .toList();
        return Quorum.of(questions, 1, GRACE, some -> false).thenApply(roles -> {
            Primaries primary = new OnePrimary(choose(roles));
            known = primary;
            return new Choice(primary, askedAt);
        });
    }

    /** An old primary that comes back after a failover has no replicas. Where that does not decide, nothing does. */
    private Address choose(List<Role> roles) {
        List<Role> primaries = roles.stream()
                .filter(role -> role.primary() == null)
                .sorted(Comparator.comparing(role -> servers.indexOf(role.server())))
                .toList();
        List<Role> followed = primaries.stream().filter(Role::hasReplicas).toList();
        List<Role> best = followed.isEmpty() ? primaries : followed;
        long count = best.stream().map(Role::history).distinct().count();
        if (count != 1) {
            throw new TransientFailure(
                    "Exactly one of the Redis servers " + servers + " must be a primary, but " + count + " say so");
        }
        return best.get(0).server();
    }

    private CompletableFuture<Role> roleOf(Address server) {
        return connections
                .to(server)
                .get()
                .thenCompose(connection -> connection
                        .call("INFO", "replication")
                        .thenApply(reply -> fromInfo(server, new ServerInfo(String.valueOf(reply.get(0)))))
                        .exceptionallyCompose(failure -> RedisErrors.isDenial(failure)
                                ? connection.call("ROLE").thenApply(reply -> fromRole(server, reply))
                                : CompletableFuture.failedFuture(failure)));
    }

    private static Role fromInfo(Address server, ServerInfo info) {
        return new Role(
                server,
                info.isReplica() ? info.primary().orElse(server) : null,
                info.replicas() > 0,
                info.history().orElse(server.toString()));
    }

    private static Role fromRole(Address server, List<Object> reply) {
        return reply.get(0).equals("master")
                ? new Role(server, null, !((List<?>) reply.get(2)).isEmpty(), server.toString())
                : new Role(server, new Address((String) reply.get(1), ((Long) reply.get(2)).intValue()), false, "");
    }
}

package io.lockonce.redis;

import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Follows the primary that the Sentinels name. */
final class SentinelTopology implements Topology {

    private static final Duration REFRESH = Duration.ofSeconds(1);
    private static final Duration PAUSE = Duration.ofMillis(50);
    private static final Duration GRACE = Duration.ofMillis(100);

    private final String name;
    private final List<Address> sentinels;
    private final ConnectionRegistry<ServerConnection> connections;
    private final CachedQuery<List<View>> views = new CachedQuery<>(this::ask);
    private volatile @Nullable Primaries known;

    SentinelTopology(String name, List<Address> sentinels, Connector connector) {
        this.name = name;
        this.sentinels = sentinels;
        connections = new ConnectionRegistry<>(connector::toSentinel);
    }

    /** It keeps asking in the background, because a replaced primary can go on working for several seconds. */
    @Override
    public CompletableFuture<Primaries> primaries() {
        Primaries last = known;
        CompletableFuture<List<View>> latest = views.noOlderThan(last == null ? PAUSE : REFRESH);
        return last == null ? latest.thenApply(SentinelTopology::named) : CompletableFuture.completedFuture(last);
    }

    @Override
    public CompletableFuture<Primaries> refresh(Address suspect) {
        return views.noOlderThan(PAUSE).thenApply(SentinelTopology::named);
    }

    @Override
    public CompletableFuture<OptionalLong> confirmedAt(Address primary) {
        return views.noOlderThan(PAUSE)
                .thenApply(newest ->
                        newest.stream().allMatch(view -> view.primary().equals(primary) && !view.replacing())
                                ? newest.stream()
                                        .flatMapToLong(view -> view.reachedAt().stream())
                                        .max()
                                : OptionalLong.empty());
    }

    @Override
    public void close() {
        connections.close();
    }

    /** Sentinels that hide their epoch can disagree, and then the most of them decide. */
    private static Primaries named(List<View> newest) {
        List<Address> names = newest.stream().map(View::primary).toList();
        return new OnePrimary(
                Collections.max(names, Comparator.comparingInt(one -> Collections.frequency(names, one))));
    }

    /** Returns the views of the Sentinels that know of the latest failover. */
    private CompletableFuture<List<View>> ask() {
        List<CompletableFuture<View>> questions = sentinels.stream()
                .map(sentinel -> connections.to(sentinel).get().thenCompose(this::ask))
                .toList();
        // A majority is not enough: only the leader knows of a failover that an operator has asked for.
        return Quorum.of(questions, 1, GRACE, some -> false).thenApply(all -> {
            long epoch = all.stream().mapToLong(View::epoch).max().orElseThrow();
            List<View> newest =
                    all.stream().filter(view -> view.epoch() == epoch).toList();
            known = named(newest);
            return newest;
        });
    }

    /** A managed service's Sentinel may give nothing but the address. It then counts as in touch with the primary. */
    private CompletableFuture<View> ask(ServerConnection sentinel) {
        long askedAt = System.nanoTime();
        var state = emptyIfDenied(sentinel.call("SENTINEL", "MASTER", name));
        var peers = emptyIfDenied(sentinel.call("SENTINEL", "SENTINELS", name));
        // The Sentinel that leads a failover gives the new address here before its state shows it.
        var address = sentinel.call("SENTINEL", "GET-MASTER-ADDR-BY-NAME", name);
        return CompletableFuture.allOf(state, peers, address).thenApply(done -> {
            Map<String, String> primary = fields(state.join());
            Address named = address(address.join());
            String flags = primary.getOrDefault("flags", "master");
            return new View(
                    named,
                    flags.contains("failover_in_progress")
                            && named.host().equals(primary.get("ip"))
                            && String.valueOf(named.port()).equals(primary.get("port")),
                    Long.parseLong(primary.getOrDefault("config-epoch", "0")),
                    flags.equals("master")
                            ? OptionalLong.of(askedAt - Math.max(silence(primary), silenceOfMajority(peers.join())))
                            : OptionalLong.empty());
        });
    }

    private Address address(List<Object> reply) {
        if (reply.size() < 2) {
            throw new UnfitServerException("The Redis Sentinels know no primary named \"" + name
                    + "\". Set spring.data.redis.sentinel.master to the name that they use.");
        }
        return new Address((String) reply.get(0), Integer.parseInt(String.valueOf(reply.get(1))));
    }

    private static CompletableFuture<List<Object>> emptyIfDenied(CompletableFuture<List<Object>> reply) {
        return reply.exceptionallyCompose(failure -> RedisErrors.isDenial(failure)
                ? CompletableFuture.completedFuture(List.of())
                : CompletableFuture.failedFuture(failure));
    }

    /** Returns for how long a Sentinel has not heard from a majority. It may be cut off together with the primary. */
    private static long silenceOfMajority(List<Object> peers) {
        return LongStream.concat(LongStream.of(0), peers.stream().mapToLong(peer -> silence(fields((List<?>) peer))))
                .sorted()
                .toArray()[(peers.size() + 1) / 2];
    }

    private static long silence(Map<String, String> instance) {
        return TimeUnit.MILLISECONDS.toNanos(Long.parseLong(instance.getOrDefault("last-ok-ping-reply", "0")));
    }

    private static Map<String, String> fields(List<?> reply) {
        Map<String, String> fields = new HashMap<>();
        for (int i = 0; i + 1 < reply.size(); i += 2) {
            fields.put(String.valueOf(reply.get(i)), String.valueOf(reply.get(i + 1)));
        }
        return fields;
    }

    /** One Sentinel's view. {@code replacing} says that it is promoting another server. */
    private record View(Address primary, boolean replacing, long epoch, OptionalLong reachedAt) {}
}

package io.lockonce.redis;

import io.lockonce.internal.Stages;
import io.lockonce.internal.StartUp;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Sends each script to the primary of its keys, through redirects and failovers. */
final class RoutingScriptRunner implements ScriptRunner {

    private static final Pattern REDIRECT = Pattern.compile("(?<kind>MOVED|ASK) \\d+ (?<host>.*):(?<port>\\d+)");
    private static final Duration MIGRATION_PAUSE = Duration.ofMillis(50);
    private static final int MAX_HOPS = 12;
    private static final int DISCOVERY_TRIES = 5;
    private static final int MAX_TAGS_TRIED = HashSlots.COUNT;

    private record Call(String key, Function<Server, ScriptCall> script) {}

    private final Connector connector;
    private final Topology topology;
    private final RedisOptions options;
    private final ConnectionRegistry<Primary> primaries = new ConnectionRegistry<>(this::open);
    private volatile @Nullable Reconnector<ServerConnection> subscription;
    private volatile @Nullable Address subscribedAt;

    RoutingScriptRunner(Connector connector, Topology topology, RedisOptions options) {
        this.connector = connector;
        this.topology = topology;
        this.options = options;
    }

    @Override
    public CompletionStage<Void> connect() {
        return discover(DISCOVERY_TRIES)
                .thenCompose(known -> StartUp.all(known.all().stream()
                        .map(address -> primaries.to(address).reconnect())
                        .toList()))
                .exceptionallyCompose(failure -> CompletableFuture.failedFuture(StartUpErrors.ofConnection(failure)));
    }

    @Override
    public CompletionStage<Map<String, String>> tagsByPrimary(String start) {
        return topology.primaries().thenApply(known -> {
            Map<String, String> tags = new TreeMap<>();
            for (int i = 0; i < MAX_TAGS_TRIED && tags.size() < known.all().size(); i++) {
                tags.putIfAbsent(known.of(start + i).toString(), start + i);
            }
            return tags;
        });
    }

    /** On a busy machine, loading the driver's classes can take longer than a call may. */
    private CompletableFuture<Topology.Primaries> discover(int tries) {
        return topology.primaries()
                .exceptionallyCompose(failure -> tries > 1 && Stages.unwrap(failure) instanceof TimeoutException
                        ? discover(tries - 1)
                        : CompletableFuture.failedFuture(failure));
    }

    @Override
    public CompletionStage<List<Object>> run(String key, Function<Server, ScriptCall> script) {
        Call call = new Call(key, script);
        keepSubscribed();
        return Stages.then(topology.primaries(), known -> run(call, known.of(key), false, 0));
    }

    private CompletableFuture<List<Object>> run(Call call, Address address, boolean asking, int hops) {
        CompletableFuture<Primary> connection = primaries.to(address).get();
        boolean reused = connection.isDone() && !connection.isCompletedExceptionally();
        return Stages.then(connection, primary -> primary.run(call.script().apply(primary), asking))
                .exceptionallyCompose(failure -> {
                    if (hops == MAX_HOPS || RedisErrors.isRefusal(failure)) {
                        return CompletableFuture.failedFuture(failure);
                    }
                    String reply = RedisErrors.reply(failure);
                    Matcher redirect = REDIRECT.matcher(reply);
                    if (redirect.matches()) {
                        return follow(call, address, redirect, hops + 1);
                    } else if (reply.startsWith("TRYAGAIN")) {
                        return Stages.after(MIGRATION_PAUSE)
                                .thenCompose(paused -> run(call, address, asking, hops + 1));
                    }
                    // The client learns that the server has dropped an idle socket only by using it.
                    boolean stale = hops == 0
                            && reused
                            && !connection.join().isOpen()
                            && !(Stages.unwrap(failure) instanceof TimeoutException);
                    return topology.refresh(address)
                            .handle((known, unknown) -> unknown == null ? known.of(call.key()) : address)
                            .thenCompose(next -> stale || !next.equals(address)
                                    ? run(call, next, false, hops + 1)
                                    : CompletableFuture.failedFuture(failure));
                });
    }

    private CompletableFuture<List<Object>> follow(Call call, Address from, Matcher redirect, int hops) {
        if (!topology.followsRedirects()) {
            throw ServerSurvey.oneNodeOfCluster(from);
        }
        boolean moved = redirect.group("kind").equals("MOVED");
        if (moved) {
            topology.refresh(from);
        }
        String host = redirect.group("host").isEmpty() ? from.host() : redirect.group("host");
        return run(call, new Address(host, Integer.parseInt(redirect.group("port"))), !moved, hops);
    }

    @Override
    public void subscribe(String channel, Consumer<String> listener) {
        subscription =
                new Reconnector<>(() -> connector.subscribe(Objects.requireNonNull(subscribedAt), channel, listener));
    }

    @Override
    public void close() {
        primaries.close();
        if (subscription != null) {
            subscription.close();
        }
        topology.close();
        connector.close();
    }

    private Primary open(Address address) {
        Primary primary = Primary.open(connector, address, options, topology);
        // Whatever broke the last connection to a server has probably broken the subscription there too. In a cluster,
        // any node hears every message.
        Address old = subscribedAt;
        if (subscription != null
                && (old == null
                        || old.equals(address)
                        || !topology.primaries().join().all().contains(old))) {
            subscribedAt = address;
            subscription.discard();
            subscription.reconnect();
        }
        return primary;
    }

    private void keepSubscribed() {
        if (subscription != null && subscribedAt != null) {
            subscription.keepOpen();
        }
    }
}

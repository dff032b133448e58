package io.lockonce.redis;

import io.lockonce.internal.BackgroundLogger;
import io.lockonce.internal.Stages;
import io.lockonce.internal.StartUp;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.redisson.api.BatchOptions;
import org.redisson.api.RBatch;
import org.redisson.api.RPatternTopic;
import org.redisson.api.RScript;
import org.redisson.api.RScriptAsync;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.StringCodec;
import org.slf4j.Logger;

/** Runs scripts through an application's Redisson client, which does the routing and is not closed here. */
public final class RedissonScriptRunner implements ScriptRunner {

    private static final Logger log = BackgroundLogger.of(RedissonScriptRunner.class);
    private static final RedisScript MEMORY = RedisScript.load(RedissonScriptRunner.class, "memory.lua");
    private static final String REPLICATION =
            RedisScript.load(RedissonScriptRunner.class, "replication.lua").source();

    /** Redisson 3 calls this constant {@code MULTI}, and Redisson 4 calls it {@code LIST}. */
    private static final RScript.ReturnType LIST = Stream.of(RScript.ReturnType.values())
            .filter(type -> type.name().matches("LIST|MULTI"))
            .findFirst()
            .orElseThrow();

    /** Enough slots to reach every primary of all but a large cluster. */
    private static final int SLOTS_CHECKED = 64;

    private static final Duration POLICY_AGE = Duration.ofSeconds(30);

    private final RedissonClient redisson;
    private final RedisOptions options;
    private final CachedQuery<Server> policy = new CachedQuery<>(this::readPolicy);

    /** Redisson does not tell which connection a call takes, so all of its servers count as one. */
    private volatile @Nullable Server server;

    private record AllServers(boolean evictsKeysWithTtl) implements Server {
        @Override
        public boolean hasEveryKey() {
            return false;
        }
    }

    private volatile Runnable unsubscribe = () -> {};

    /** Creates the runner. Its keys do not pass through the client's {@code NameMapper}. */
    public RedissonScriptRunner(RedissonClient redisson, RedisOptions options) {
        this.redisson = redisson;
        this.options = options;
    }

    @Override
    public CompletionStage<Void> connect() {
        return policy.noOlderThan(Duration.ZERO).thenAccept(known -> {});
    }

    private CompletableFuture<Server> readPolicy() {
        AtomicBoolean evicts = new AtomicBoolean();
        return StartUp.all(IntStream.range(0, SLOTS_CHECKED)
                        .mapToObj(slot -> send(new ScriptCall(MEMORY, List.of("lockonce:{" + slot + "}"), List.of()))
                                .thenAccept(reply -> {
                                    ServerInfo info = new ServerInfo((String) reply.get(0));
                                    info.checkEviction("Redisson's Redis", options);
                                    evicts.compareAndSet(false, info.evictsKeysWithTtl());
                                }))
                        .toList())
                .thenApply(done -> {
                    Server all = new AllServers(evicts.get());
                    server = all;
                    return all;
                })
                .whenComplete((all, failure) -> {
                    if (server != null
                            && failure != null
                            && Stages.unwrap(failure) instanceof UnfitServerException unfit) {
                        log.error("{}", unfit.getMessage());
                    }
                });
    }

    @Override
    public CompletionStage<List<Object>> run(String key, Function<Server, ScriptCall> call) {
        Server known = server;
        CompletableFuture<Server> latest = policy.noOlderThan(known == null ? Duration.ZERO : POLICY_AGE);
        return known == null ? latest.thenCompose(all -> send(call.apply(all))) : send(call.apply(known));
    }

    /** Redisson waits for replicas only in a batch, so a write that needs them is repeated in one. */
    private CompletionStage<List<Object>> send(ScriptCall call) {
        CompletionStage<List<Object>> first = evaluate(redisson.getScript(StringCodec.INSTANCE), call);
        return Stages.within(TIMEOUT, first).thenCompose(reply -> {
            int needed = options.acksNeeded(new ServerInfo((String) reply.get(0)).replicas());
            if (needed == 0 || !call.wrote().test(withoutInfo(reply))) {
                return CompletableFuture.completedFuture(withoutInfo(reply));
            }
            RBatch batch = redisson.createBatch(BatchOptions.defaults().sync(needed, Replication.WAIT));
            CompletionStage<List<Object>> repeat = evaluate(batch.getScript(StringCodec.INSTANCE), call);
            return Stages.within(TIMEOUT, batch.executeAsync().thenCombine(repeat, (result, again) -> {
                if (result.getSyncedSlaves() < needed) {
                    throw Replication.tooFew(result.getSyncedSlaves(), needed);
                }
                return withoutInfo(again);
            }));
        });
    }

    /** The channel may be a pattern. No {@code NameMapper} changes it. */
    @Override
    public void subscribe(String channel, Consumer<String> listener) {
        listen(channel, (from, message) -> listener.accept(message));
    }

    /** As {@link #subscribe}, for a listener that also wants to know each message's channel. */
    public void listen(String pattern, BiConsumer<String, String> listener) {
        RPatternTopic topic = redisson.getPatternTopic(pattern, StringCodec.INSTANCE);
        CompletionStage<Integer> id = topic.addListenerAsync(
                        String.class, (matched, channel, message) -> listener.accept(channel.toString(), message))
                .whenComplete((added, failure) -> {
                    if (failure != null) {
                        log.info(
                                "Cannot subscribe to {}, so waiters will poll: {}",
                                pattern,
                                RedisErrors.reply(failure));
                    }
                });
        unsubscribe = () -> id.thenAccept(topic::removeListenerAsync);
    }

    @Override
    public void close() {
        if (!redisson.isShuttingDown()) {
            unsubscribe.run();
        }
    }

    private CompletionStage<List<Object>> evaluate(RScriptAsync scripts, ScriptCall call) {
        return scripts.evalAsync(
                call.keys().get(0),
                RScript.Mode.READ_WRITE,
                "local function script()\n" + call.script().source() + "end\n" + REPLICATION,
                LIST,
                call.keys().stream()
                        .<Object>map(key -> key.getBytes(StandardCharsets.UTF_8))
                        .toList(),
                call.arguments().toArray());
    }

    private static List<Object> withoutInfo(List<Object> reply) {
        return reply.subList(1, reply.size());
    }
}

package io.lockonce.redis;

import io.lockonce.internal.BackgroundLogger;
import io.lockonce.internal.Stages;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.slf4j.Logger;

/**
 * Deletes the expired keys that an {@link ExpiringScript} has given no TTL. An index is a sorted set from such keys to
 * the time at which to look at them. It is only a hint: the key's own value decides.
 *
 * <p>It goes round the indexes, a few each second, and faster only while it finds work. No script looks at more than a
 * page of keys.
 */
public final class Sweeper implements AutoCloseable {

    private static final Logger log = BackgroundLogger.of(Sweeper.class);
    private static final RedisScript DUE = RedisScript.load(Sweeper.class, "due.lua");
    private static final int PAGE = 100;
    private static final int USUAL_WIDTH = 16;
    private static final int MAX_WIDTH = 256;
    private static final Duration PAUSE = Duration.ofSeconds(1);
    private static final Duration BUSY_PAUSE = Duration.ofMillis(10);

    /** A server that evicts nothing can still have keys from an earlier policy. */
    private static final int IDLE_TURNS = 60;

    private final ScriptRunner redis;
    private final Indexes indexes;
    private final RedisScript sweep;
    private volatile boolean closed;
    private volatile boolean needed;
    private volatile int count = USUAL_WIDTH;

    // One turn at a time touches these.
    private long position = ThreadLocalRandom.current().nextInt(Integer.MAX_VALUE);
    private int width = USUAL_WIDTH;
    private int turns;

    /** The names of one kind of index. */
    public interface Indexes {

        /** Returns how many there are on such a server. */
        int count(Server server);

        /**
         * Returns the keys of one, counted from zero: its sorted set, and perhaps a string that names one more key to
         * sweep. A script can write that string along with its key, where the set would take a command of its own.
         */
        List<String> keys(int index);
    }

    /**
     * Creates the sweeper.
     *
     * @param expiry defines {@code expiry_of(key)}, which returns the time in milliseconds that a key's value holds
     */
    public Sweeper(ScriptRunner redis, Indexes indexes, RedisScript expiry) {
        this.redis = redis;
        this.indexes = indexes;
        sweep = RedisScript.load(Sweeper.class, "sweep.lua").after(expiry.source());
    }

    /** Begins the first turn in a moment. */
    public void start() {
        Stages.after(PAUSE).thenRun(this::turn);
    }

    /** Notes a server that keys are written to. */
    public void notice(Server server) {
        if (!needed && server.evictsKeysWithTtl()) {
            count = indexes.count(server);
            needed = true;
        }
    }

    @Override
    public void close() {
        closed = true;
    }

    private void turn() {
        if (closed) {
            return;
        }
        if (!needed && ++turns % IDLE_TURNS != 0) {
            start();
            return;
        }
        int all = count;
        List<List<String>> names = IntStream.range(0, Math.min(width, all))
                .mapToObj(i -> indexes.keys((int) ((position + i) % all)))
                .toList();
        position += names.size();
        List<CompletableFuture<List<Object>>> pages =
                names.stream().map(this::due).toList();
        CompletableFuture<Integer> fullest = CompletableFuture.completedFuture(0);
        for (int i = 0; i < names.size(); i++) {
            String index = names.get(i).get(0);
            CompletableFuture<List<Object>> page = pages.get(i);
            fullest = fullest.thenCompose(most -> page.thenCompose(keys -> sweep(index, keys))
                    .handle((size, failure) -> {
                        if (failure != null) {
                            log.debug("{} could not be swept", index, failure);
                        }
                        return failure == null ? Math.max(most, size) : most;
                    }));
        }
        fullest.thenCompose(most -> {
                    needed |= most > 0;
                    width = most > 0 ? Math.min(MAX_WIDTH, 2 * width) : Math.max(USUAL_WIDTH, width / 2);
                    return Stages.after(most == PAGE ? BUSY_PAUSE : PAUSE);
                })
                .thenRun(this::turn);
    }

    private CompletableFuture<List<Object>> due(List<String> index) {
        return Stages.call(() -> redis.run(index.get(0), server -> {
                    notice(server);
                    count = indexes.count(server);
                    return ScriptCall.hint(DUE, index, List.of(String.valueOf(PAGE)));
                }))
                .toCompletableFuture();
    }

    /** Returns how much work it found. Live keys count only if they fill a page: a busy server always has some. */
    private CompletionStage<Integer> sweep(String index, List<Object> due) {
        if (due.isEmpty()) {
            return CompletableFuture.completedFuture(0);
        }
        List<String> keys = Stream.concat(Stream.of(index), due.stream().map(String.class::cast))
                .toList();
        return redis.run(ScriptCall.hint(sweep, keys, List.of()))
                .thenApply(deleted -> due.size() == PAGE ? PAGE : ((Long) deleted.get(0)).intValue());
    }
}

package io.lockonce.idempotent.internal.store.redis;

import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.internal.store.CallProgress;
import io.lockonce.idempotent.internal.store.CallerWait;
import io.lockonce.idempotent.internal.store.ClaimOutcome;
import io.lockonce.idempotent.internal.store.RecordClaim;
import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.idempotent.internal.store.Reopenable;
import io.lockonce.idempotent.internal.store.StoredRecord;
import io.lockonce.internal.Keys;
import io.lockonce.internal.LeaseAnswer;
import io.lockonce.internal.Stages;
import io.lockonce.internal.StartUp;
import io.lockonce.redis.ExpiringScript;
import io.lockonce.redis.RedisErrors;
import io.lockonce.redis.RedisScript;
import io.lockonce.redis.ScriptCall;
import io.lockonce.redis.ScriptRunner;
import io.lockonce.redis.ScriptTrial;
import io.lockonce.redis.Server;
import io.lockonce.redis.SlotIndexes;
import io.lockonce.redis.Sweeper;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Records in Redis. Each operation is one Lua script, on a record and perhaps the list in its slot. */
final class RedisRecordStore implements RecordStore {

    private static final ExpiringScript CLAIM = script("claim.lua");
    private static final ExpiringScript RENEW = script("renew.lua");
    private static final ExpiringScript COMPLETE = script("complete.lua");
    private static final ExpiringScript DELETE = script("delete.lua");
    private static final ExpiringScript PUT = script("put.lua");
    private static final ExpiringScript FIND = script("find.lua");
    private static final ExpiringScript PROGRESS = script("progress.lua");
    private static final RedisScript LIST = RedisScript.load(RedisRecordStore.class, "list.lua");
    private static final List<Object> NEEDS_LIST = List.of(-1L);
    private static final String COMMANDS =
            "TIME GET SET DEL TYPE PTTL PEXPIRE PERSIST HMGET HSET HDEL ZADD ZREM ZRANGEBYSCORE";
    private static final String SWEEP_COMMANDS = " GETRANGE HGET";

    /** A Cluster has a list in each of its 16,384 slots. They are read this many at a time. */
    private static final int LISTS_AT_ONCE = 256;

    private final String anyKey;
    private final String prefix;
    private final SlotIndexes indexes;
    private final SlotIndexes lists;
    private final Reopenable<Client> client;

    /** A connection, with the sweeper that deletes expired records through it. */
    private record Client(ScriptRunner redis, Sweeper sweeper) {

        void close() {
            sweeper.close();
            redis.close();
        }
    }

    /** Connects. {@code runners} is asked for a new runner after each {@link #disconnect}. */
    RedisRecordStore(Supplier<ScriptRunner> runners, String prefix) {
        this.prefix = Keys.requireValidPrefix(prefix) + ":idempotent:";
        anyKey = prefix + ":*";
        indexes = new SlotIndexes(prefix + ":idempotent-expiry:");
        lists = new SlotIndexes(prefix + ":idempotent-unfinished:");
        client = new Reopenable<>(() -> connect(runners.get()), Client::close);
    }

    @Override
    public ClaimOutcome claim(RecordClaim claim) {
        return record(runWithinWait(
                        CLAIM,
                        List::isEmpty,
                        claim.id(),
                        claim.owner(),
                        millis(claim.lease()),
                        millis(claim.keep()),
                        claim.fingerprint(),
                        claim.user(),
                        claim.replaces(),
                        claim.progress()))
                .<ClaimOutcome>map(ClaimOutcome.Found::new)
                .orElseGet(ClaimOutcome.Claimed::new);
    }

    @Override
    public CompletionStage<List<LeaseAnswer>> renew(List<RecordClaim> claims) {
        return client.use(open -> LeaseAnswer.all(claims.stream()
                .map(claim -> sendLease(open, claim).thenApply(reply -> claim.renewal(isYes(reply))))
                .toList()));
    }

    @Override
    public boolean setLease(RecordClaim claim) {
        return isYes(client.use(open -> await(sendLease(open, claim))));
    }

    @Override
    public boolean saveProgress(RecordClaim claim, CallProgress progress) {
        return write(
                PROGRESS,
                claim.id(),
                claim.owner(),
                millis(claim.lease()),
                millis(progress.keep(claim)),
                progress.text());
    }

    @Override
    public void pause(String id, String owner) {
        write(RENEW, id, owner, "0", millis(RecordClaim.LAPSED_KEEP), StoredRecord.PAUSED + owner);
    }

    @Override
    public List<String> listProgress() {
        return client.use(open -> {
            List<String> found = new ArrayList<>();
            AtomicInteger count = new AtomicInteger(1);
            int next = 0;
            while (next < count.get() && found.size() < MAX_LISTED) {
                int end = Math.min(count.get(), next + LISTS_AT_ONCE);
                IntStream.range(next, end)
                        .mapToObj(index -> readList(open, lists.keys(index), count))
                        .toList()
                        .forEach(reply -> await(reply).forEach(member -> found.add(withoutPrefix((String) member))));
                next = end;
            }
            return found;
        });
    }

    /** Also sets {@code count} to the number of lists, which only a connection can tell. */
    private CompletableFuture<List<Object>> readList(Client open, List<String> list, AtomicInteger count) {
        return Stages.call(() -> open.redis().run(list.get(0), server -> {
                    count.set(lists.count(server));
                    return ScriptCall.hint(LIST, list, List.of(String.valueOf(MAX_LISTED)));
                }))
                .toCompletableFuture();
    }

    private String withoutPrefix(String member) {
        return member.substring(0, CallProgress.TIME_DIGITS)
                + member.substring(CallProgress.TIME_DIGITS + prefix.length());
    }

    @Override
    public void put(String id, String text, Duration retention) {
        runWithinWait(PUT, RedisRecordStore::isYes, id, StoredRecord.NOTE, text, millis(retention));
    }

    @Override
    public boolean complete(String id, String owner, String result, Duration retention) {
        return write(COMPLETE, id, owner, result, millis(retention));
    }

    @Override
    public void release(String id, String owner) {
        write(DELETE, id, owner, "unfinished");
    }

    @Override
    public Optional<StoredRecord> find(String id) {
        return record(runWithinWait(FIND, reply -> false, id));
    }

    @Override
    public boolean delete(String id, String owner) {
        return isYes(runWithinWait(DELETE, RedisRecordStore::isYes, id, owner, "any"));
    }

    @Override
    public void disconnect() {
        client.close(false);
    }

    @Override
    public void reconnect() {
        client.reopen();
    }

    @Override
    public void close() {
        client.close(true);
    }

    private Client connect(ScriptRunner redis) {
        try {
            StartUp.await(
                    "idempotency store", redis.connect().thenCompose(done -> ScriptTrial.run(redis, this::trial)));
        } catch (IllegalArgumentException e) {
            redis.close();
            throw e;
        }
        Sweeper sweeper = new Sweeper(redis, indexes, RedisScript.load(RedisRecordStore.class, "expiry.lua"));
        sweeper.start();
        return new Client(redis, sweeper);
    }

    private ScriptTrial trial(String tag, Server server) {
        List<String> key = List.of(prefix + "{" + tag + "}", lists.prefix() + "{" + tag + "}");
        List<String> index = List.of(indexes.prefix() + "{" + tag + "}");
        BiFunction<ExpiringScript, List<String>, ScriptCall> call =
                (script, arguments) -> script.call(server, () -> index, key, arguments, reply -> false);
        Predicate<Object> yes = value -> value.equals(1L);
        String commands = COMMANDS + (server.evictsKeysWithTtl() ? SWEEP_COMMANDS : "");
        return new ScriptTrial(anyKey, List.of(commands.split(" ")), "")
                .step("claim", call.apply(CLAIM, List.of("first", "60000", "never", "-", "-", "", "")), ""::equals)
                .step(
                        "replay",
                        call.apply(CLAIM, List.of("other", "60000", "never", "-", "-", "", "")),
                        Long.class::isInstance)
                .step("renew", call.apply(RENEW, List.of("first", "60000", "120000", "first")), yes)
                .step("record a step", call.apply(PROGRESS, List.of("first", "60000", "60000", "0")), yes)
                .step("complete", call.apply(COMPLETE, List.of("first", "result", "60000")), yes)
                .step("release", call.apply(DELETE, List.of("first", "any")), yes)
                .step("note", call.apply(PUT, List.of(StoredRecord.NOTE, "text", "60000")), yes)
                .step("find", call.apply(FIND, List.of()), yes);
    }

    /** Runs a script that replies whether it has written. */
    private boolean write(ExpiringScript script, String id, String... arguments) {
        return isYes(run(script, RedisRecordStore::isYes, id, arguments));
    }

    /** For what comes before a call's work. What comes after it is repeated in the background instead. */
    private List<Object> runWithinWait(
            ExpiringScript script, Predicate<List<Object>> wrote, String id, String... arguments) {
        while (true) {
            try {
                return run(script, wrote, id, arguments);
            } catch (IdempotencyStoreException e) {
                if (e.getCause() == null || !RedisErrors.isTransient(e.getCause()) || !CallerWait.pause()) {
                    throw e;
                }
            }
        }
    }

    private List<Object> run(ExpiringScript script, Predicate<List<Object>> wrote, String id, String... arguments) {
        return client.use(open -> await(send(open, script, wrote, id, arguments)));
    }

    private CompletableFuture<List<Object>> sendLease(Client open, RecordClaim claim) {
        return send(
                open,
                RENEW,
                RedisRecordStore::isYes,
                claim.id(),
                claim.owner(),
                millis(claim.lease()),
                millis(claim.keep()),
                claim.owner());
    }

    /** A script with two keys cannot run while its slot migrates, so on a Cluster the list is named only if needed. */
    private CompletableFuture<List<Object>> send(
            Client open, ExpiringScript script, Predicate<List<Object>> wrote, String id, String... arguments) {
        return send(open, script, wrote, id, false, arguments)
                .thenCompose(reply -> reply.equals(NEEDS_LIST)
                        ? send(open, script, wrote, id, true, arguments)
                        : CompletableFuture.completedFuture(reply));
    }

    private CompletableFuture<List<Object>> send(
            Client open,
            ExpiringScript script,
            Predicate<List<Object>> wrote,
            String id,
            boolean withList,
            String[] arguments) {
        String key = prefix + id;
        return Stages.call(() -> open.redis().run(key, server -> {
                    open.sweeper().notice(server);
                    return script.call(
                            server,
                            () -> indexes.of(key, server),
                            withList || server.hasEveryKey()
                                    ? List.of(key, lists.of(key, server).get(0))
                                    : List.of(key),
                            List.of(arguments),
                            wrote);
                }))
                .toCompletableFuture();
    }

    private static List<Object> await(CompletableFuture<List<Object>> reply) {
        try {
            return reply.join();
        } catch (CompletionException e) {
            throw new IdempotencyStoreException("The idempotency store on Redis failed: " + RedisErrors.reply(e), e);
        }
    }

    private static Optional<StoredRecord> record(List<Object> reply) {
        if (reply.isEmpty()) {
            return Optional.empty();
        }
        return Optional.of(new StoredRecord(
                StoredRecord.requireKnownFormat((Long) reply.get(0)),
                KeyState.valueOf((String) reply.get(1)),
                (String) reply.get(2),
                (String) reply.get(3),
                (String) reply.get(4),
                (String) reply.get(5)));
    }

    private static boolean isYes(List<Object> reply) {
        return reply.get(0).equals(1L);
    }

    private static String millis(Duration duration) {
        return duration.equals(RecordClaim.NEVER) ? "never" : String.valueOf(duration.toMillis());
    }

    private static ExpiringScript script(String name) {
        return new ExpiringScript(RedisScript.load(RedisRecordStore.class, "record.lua", name), "INDEX");
    }
}

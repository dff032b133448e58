package io.lockonce.idempotent.internal.store;

import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.idempotent.KeyState;
import io.lockonce.internal.Keys;
import io.lockonce.internal.LeaseAnswer;
import io.lockonce.internal.Stages;
import io.lockonce.redis.ExpiringScript;
import io.lockonce.redis.RedisErrors;
import io.lockonce.redis.RedisScript;
import io.lockonce.redis.ScriptRunner;
import io.lockonce.redis.SlotIndexes;
import io.lockonce.redis.Sweeper;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.function.Predicate;

/** Records in Redis. Each operation is one Lua script on one key. */
public final class RedisRecordStore implements RecordStore {

    private static final ExpiringScript CLAIM = script("claim.lua");
    private static final ExpiringScript RENEW = script("renew.lua");
    private static final ExpiringScript COMPLETE = script("complete.lua");
    private static final ExpiringScript DELETE = script("delete.lua");
    private static final ExpiringScript PUT = script("put.lua");
    private static final ExpiringScript FIND = script("find.lua");

    private final ScriptRunner redis;
    private final String prefix;
    private final SlotIndexes indexes;
    private final Sweeper sweeper;

    /** Creates the store, which closes the runner with itself. */
    public RedisRecordStore(ScriptRunner redis, String prefix) {
        this.redis = redis;
        this.prefix = Keys.requireValidPrefix(prefix) + ":idempotent:";
        indexes = new SlotIndexes(prefix + ":idempotent-expiry:");
        sweeper = new Sweeper(redis, indexes, RedisScript.load(RedisRecordStore.class, "expiry.lua"));
        sweeper.start();
    }

    @Override
    public ClaimOutcome claim(RecordClaim claim) {
        return record(await(run(
                        CLAIM,
                        List::isEmpty,
                        claim.id(),
                        claim.owner(),
                        millis(claim.lease()),
                        millis(claim.keep()),
                        claim.fingerprint(),
                        claim.user(),
                        claim.replaces())))
                .<ClaimOutcome>map(ClaimOutcome.Found::new)
                .orElseGet(ClaimOutcome.Claimed::new);
    }

    @Override
    public CompletionStage<List<LeaseAnswer>> renew(List<RecordClaim> claims) {
        return LeaseAnswer.all(claims.stream()
                .map(claim -> sendLease(claim)
                        .<LeaseAnswer>thenApply(reply ->
                                isYes(reply) ? new LeaseAnswer.Extended(claim.lease()) : new LeaseAnswer.Gone()))
                .toList());
    }

    @Override
    public boolean setLease(RecordClaim claim) {
        return isYes(await(sendLease(claim)));
    }

    @Override
    public void put(String id, String text, Duration retention) {
        await(run(PUT, RedisRecordStore::isYes, id, StoredRecord.NOTE, text, millis(retention)));
    }

    @Override
    public boolean complete(String id, String owner, String result, Duration retention) {
        return isYes(await(run(COMPLETE, RedisRecordStore::isYes, id, owner, result, millis(retention))));
    }

    @Override
    public void release(String id, String owner) {
        await(run(DELETE, RedisRecordStore::isYes, id, owner, "unfinished"));
    }

    @Override
    public Optional<StoredRecord> find(String id) {
        return record(await(run(FIND, reply -> false, id)));
    }

    @Override
    public boolean delete(String id, String owner) {
        return isYes(await(run(DELETE, RedisRecordStore::isYes, id, owner, "any")));
    }

    @Override
    public void close() {
        sweeper.close();
        redis.close();
    }

    private CompletableFuture<List<Object>> sendLease(RecordClaim claim) {
        return run(
                RENEW, RedisRecordStore::isYes, claim.id(), claim.owner(), millis(claim.lease()), millis(claim.keep()));
    }

    private CompletableFuture<List<Object>> run(
            ExpiringScript script, Predicate<List<Object>> wrote, String id, String... arguments) {
        String key = prefix + id;
        return Stages.call(() -> redis.run(key, server -> {
                    sweeper.notice(server);
                    return script.call(server, () -> indexes.of(key, server), List.of(key), List.of(arguments), wrote);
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
        return new ExpiringScript(RedisScript.load(RedisRecordStore.class, "record.lua", name));
    }
}

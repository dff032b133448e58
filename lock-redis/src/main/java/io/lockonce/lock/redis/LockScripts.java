package io.lockonce.lock.redis;

import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockState;
import io.lockonce.redis.ExpiringScript;
import io.lockonce.redis.RedisScript;
import io.lockonce.redis.ScriptCall;
import io.lockonce.redis.ScriptRunner;
import io.lockonce.redis.Server;
import io.lockonce.redis.Sweeper;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** The calls that are the same on one primary and on each node of a RedLock. */
final class LockScripts {

    private static final ExpiringScript RELEASE = withFastPaths("release-batch.lua", "release-own.lua", "release.lua");
    private static final ExpiringScript CANCEL = load("queue.lua", "shares.lua", "admission.lua", "release.lua");
    private static final RedisScript INSPECT =
            load("queue.lua", "shares.lua", "inspect.lua").withoutIndex();
    private static final RedisScript REVOKE = load("shares.lua", "revoke.lua").withoutIndex();
    private static final RedisScript EXPIRY = RedisScript.load(LockScripts.class, "expiry.lua");

    // As in layout.lua.
    private static final String REVOKED = "!";
    private static final String UNKNOWN = "?";

    private LockScripts() {}

    static ExpiringScript load(String... names) {
        return expiring(RedisScript.load(
                LockScripts.class,
                Stream.concat(Stream.of("layout.lua"), Stream.of(names)).toArray(String[]::new)));
    }

    static Sweeper sweeper(ScriptRunner redis, KeyLayout layout) {
        return new Sweeper(redis, layout, EXPIRY);
    }

    /** Puts two short cuts for the common case before a script: one for a batch of calls, and one for a single call. */
    static ExpiringScript withFastPaths(String batch, String single, String name) {
        return expiring(RedisScript.load(
                        LockScripts.class, single, "layout.lua", "queue.lua", "shares.lua", "admission.lua", name)
                .withBatchPath(RedisScript.load(LockScripts.class, batch)));
    }

    private static ExpiringScript expiring(RedisScript script) {
        return new ExpiringScript(script, "INDEX", "UNINDEXED");
    }

    /** {@code doubtful} says that an acquire may still arrive. */
    static ScriptCall release(Server server, KeyLayout layout, Claim claim, boolean doubtful) {
        String lock = layout.lock(claim.key());
        String queue = layout.queue(claim.key());
        String order = layout.order(claim.key());
        List<String> keys =
                doubtful ? List.of(lock, queue, order, layout.cancelled(claim)) : List.of(lock, queue, order);
        return (doubtful ? CANCEL : RELEASE)
                .call(server, () -> layout.index(claim.key()), keys, List.of(claim.owner()), reply -> false);
    }

    static CompletableFuture<LockState> inspect(ScriptRunner redis, KeyLayout layout, String key) {
        return redis.run(new ScriptCall(INSPECT, List.of(layout.lock(key), layout.queue(key)), List.of()))
                .toCompletableFuture()
                .thenApply(LockScripts::state);
    }

    static CompletableFuture<Boolean> revoke(ScriptRunner redis, KeyLayout layout, String key, String owner) {
        return redis.run(new ScriptCall(REVOKE, List.of(layout.lock(key)), List.of(owner), LockScripts::isYes))
                .toCompletableFuture()
                .thenApply(LockScripts::isYes);
    }

    static boolean isYes(List<Object> reply) {
        return (Long) reply.get(0) > 0;
    }

    /** Reads a refusal, whose second value is the rival. A third is the number of turns ahead. */
    static AcquireOutcome taken(List<Object> reply) {
        int turnsAhead = reply.size() > 2 ? ((Long) reply.get(2)).intValue() : 0;
        return new AcquireOutcome.Taken(takenBy(reply.get(1)).holder(), turnsAhead);
    }

    static AcquireOutcome.Taken takenBy(Object rival) {
        return new AcquireOutcome.Taken(rival.equals(UNKNOWN) ? null : owner(rival));
    }

    private static LockState state(List<Object> reply) {
        List<String> owners = new ArrayList<>();
        Map<String, Instant> since = new HashMap<>();
        Set<String> revoked = new HashSet<>();
        for (int i = 1; i < reply.size(); i += 2) {
            String owner = owner(reply.get(i));
            owners.add(owner);
            if (!owner.equals(reply.get(i))) {
                revoked.add(owner);
            }
            if (reply.get(i + 1) instanceof Long micros && micros > 0) {
                since.put(owner, Instant.EPOCH.plus(micros, ChronoUnit.MICROS));
            }
        }
        int holders = ((Long) reply.get(0)).intValue();
        return new LockState(owners.subList(0, holders), owners.subList(holders, owners.size()), since, revoked);
    }

    private static String owner(Object stored) {
        String name = (String) stored;
        return name.startsWith(REVOKED) ? name.substring(REVOKED.length()) : name;
    }
}

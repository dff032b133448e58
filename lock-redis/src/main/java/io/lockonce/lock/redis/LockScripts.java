package io.lockonce.lock.redis;

import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockState;
import io.lockonce.redis.RedisScript;
import io.lockonce.redis.ScriptCall;
import io.lockonce.redis.ScriptRunner;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** The calls that are the same on one primary and on each node of a RedLock. */
final class LockScripts {

    private static final RedisScript RELEASE = loadAfter("release-own.lua", "release.lua");
    private static final RedisScript INSPECT = load("inspect.lua");

    private LockScripts() {}

    static RedisScript load(String... names) {
        return RedisScript.load(
                LockScripts.class,
                Stream.concat(Stream.of("layout.lua"), Stream.of(names)).toArray(String[]::new));
    }

    /** Puts a short cut for the common case in front of a script that also deals with shares. */
    static RedisScript loadAfter(String shortCut, String name) {
        return RedisScript.load(LockScripts.class, shortCut, "layout.lua", "shares.lua", name);
    }

    /** {@code doubtful} says that an acquire may still arrive. */
    static ScriptCall release(KeyLayout layout, Claim claim, boolean doubtful) {
        List<String> keys = List.of(layout.lock(claim.key()), layout.queue(claim.key()), layout.cancelled(claim));
        return new ScriptCall(RELEASE, doubtful ? keys : keys.subList(0, 2), List.of(claim.owner()));
    }

    static CompletableFuture<LockState> inspect(ScriptRunner redis, KeyLayout layout, String key) {
        return redis.run(new ScriptCall(INSPECT, List.of(layout.lock(key), layout.queue(key)), List.of()))
                .toCompletableFuture()
                .thenApply(reply -> {
                    int holders = ((Long) reply.get(0)).intValue();
                    List<String> owners =
                            reply.stream().skip(1).map(String.class::cast).toList();
                    return new LockState(owners.subList(0, holders), owners.subList(holders, owners.size()));
                });
    }
}

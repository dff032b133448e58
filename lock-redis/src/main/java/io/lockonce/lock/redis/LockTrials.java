package io.lockonce.lock.redis;

import io.lockonce.lock.spi.Claim;
import io.lockonce.redis.ExpiringScript;
import io.lockonce.redis.ScriptCall;
import io.lockonce.redis.ScriptTrial;
import io.lockonce.redis.Server;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** What start-up tries on a server. It has a group of keys to itself, and so an epoch that no grace period touches. */
final class LockTrials {

    private static final List<String> COMMANDS =
            List.of(("TIME GET MGET SET MSET DEL EXISTS TYPE PTTL PEXPIRE PEXPIREAT"
                            + " PERSIST HGET HMGET HGETALL HVALS HLEN HSET HDEL ZADD ZREM ZSCORE ZCOUNT ZRANGE"
                            + " ZRANGEBYSCORE ZREVRANGEBYSCORE")
                    .split(" "));
    private static final Duration LEASE = Duration.ofMinutes(1);
    private static final String MILLIS = String.valueOf(LEASE.toMillis());
    private static final String KEY = "trial";
    private static final Claim HOLDER = new Claim(KEY, "holder", LEASE);
    private static final Claim WAITER = new Claim(KEY, "waiter", LEASE);

    private final KeyLayout layout;
    private final Server server;
    private final String channel;

    LockTrials(KeyLayout real, String tag, Server server) {
        layout = real.withOneGroup(tag);
        this.server = server;
        channel = layout.channel(KEY);
    }

    ScriptTrial onPrimary() {
        List<String> epoch = List.of(layout.epoch(0), layout.fence(KEY));
        List<String> lock = List.of(layout.lock(KEY));
        return new ScriptTrial(layout.anyKey(), COMMANDS, channel)
                .step("read the epoch", new ScriptCall(RedisEpochStore.PROBE, epoch, List.of("", "0", "0")))
                .step("acquire", acquire(HOLDER, 1), LockTrials::isYes)
                .step("wait", acquire(WAITER, 1), LockTrials::isNo)
                .step(
                        "renew",
                        new ScriptCall(RedisLockBackend.RENEW, lock, List.of(HOLDER.owner(), MILLIS)),
                        LockTrials::isYes)
                .step("release and wake", LockScripts.release(server, layout, HOLDER, false))
                .step("acquire after waiting", acquire(WAITER, 1), LockTrials::isYes)
                .step("cancel", LockScripts.release(server, layout, WAITER, true))
                .step("acquire a permit", acquire(HOLDER, 2), LockTrials::isYes)
                .step("release a permit", LockScripts.release(server, layout, HOLDER, false));
    }

    ScriptTrial onRedLockNode() {
        List<String> commands =
                Stream.concat(COMMANDS.stream(), Stream.of("INFO")).toList();
        List<String> node = List.of(layout.fence(KEY));
        List<String> admission = List.of(ScriptTrial.replyOf(1, 3), "1");
        return new ScriptTrial(layout.anyKey(), commands, channel)
                .step("report", new ScriptCall(RedLockNodes.STATUS, node, List.of()), LockTrials::isNo)
                .step("admit", new ScriptCall(RedLockNodes.ADMIT, node, admission))
                .step("vote", vote(HOLDER), LockTrials::isYes)
                .step(
                        "hold",
                        call(RedLockAcquisition.HOLD, layout.all(HOLDER), HOLDER.owner(), MILLIS, "2", "1"),
                        LockTrials::isYes)
                .step("wait", vote(WAITER), LockTrials::isNo)
                .step("release and wake", LockScripts.release(server, layout, HOLDER, false))
                .step("vote after waiting", vote(WAITER), LockTrials::isYes)
                .step("undo", call(RedLockAcquisition.UNDO, layout.all(WAITER), WAITER.owner(), "1", "0"));
    }

    private ScriptCall acquire(Claim claim, int limit) {
        return call(
                RedisLockBackend.ACQUIRE,
                layout.allWithEpoch(claim),
                claim.owner(),
                MILLIS,
                channel,
                String.valueOf(limit),
                ScriptTrial.replyOf(1, 1));
    }

    private ScriptCall vote(Claim claim) {
        return call(RedLockAcquisition.VOTE, layout.all(claim), claim.owner(), MILLIS, channel, "1");
    }

    private ScriptCall call(ExpiringScript script, List<String> keys, String... arguments) {
        return script.call(server, () -> layout.index(KEY), keys, List.of(arguments), reply -> false);
    }

    private static boolean isYes(Object value) {
        return value instanceof Long number && number > 0;
    }

    private static boolean isNo(Object value) {
        return value.equals(0L);
    }
}

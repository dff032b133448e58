package io.lockonce.lock.engine;

import io.lockonce.faults.History;
import io.lockonce.lock.redis.RecoveringBackend;
import io.lockonce.lock.spi.LockBackend;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * A Redis that restarts empty, is flushed or runs out of memory, once or twice. Some JVMs are paused or cut off at
 * about that time. The lease is longer than the grace period, so a lock is safe only if its holder takes it back.
 */
final class RedisTrouble implements Scenario {

    enum Kind {
        EMPTY_RESTART,
        FLUSH,
        MEMORY_PRESSURE
    }

    private static final long GRACE = World.millis(2_000);

    /** A holder needs this much of the grace period: up to 250 ms until it next asks, and a few round trips. */
    private static final long TIME_TO_RETURN = World.millis(400);

    private final World world;
    private final History history;
    private final Flaw flaw;
    private final ModelRedis redis;
    private final long firstAt;
    private final Set<String> struck = new HashSet<>();

    RedisTrouble(World world, History history, Flaw flaw, Kind kind) {
        this.world = world;
        this.history = history;
        this.flaw = flaw;
        redis = new ModelRedis(world, flaw == Flaw.NO_GRACE_PERIOD ? 0 : GRACE);
        firstAt = World.millis(1_000) + world.upToMillis(1_500);
        world.after(firstAt, () -> strike(kind));
        if (world.chance(0.5)) {
            world.after(firstAt + world.upToMillis(3_500), () -> strike(kind));
        }
    }

    private void strike(Kind kind) {
        switch (kind) {
            case EMPTY_RESTART -> {
                long downtime = world.upToMillis(500);
                redis.restart(downtime);
                noteLoss(downtime);
            }
            case FLUSH -> {
                redis.flush();
                noteLoss(0);
            }
            case MEMORY_PRESSURE -> redis.fill(world.upToMillis(2_000), flaw == Flaw.EVICTABLE_LOCKS);
        }
    }

    private void noteLoss(long downtime) {
        long back = world.now() + downtime;
        history.dataLosses.add(new History.DataLoss(world.now(), back + TIME_TO_RETURN, back + GRACE - TIME_TO_RETURN));
    }

    @Override
    public Duration lease() {
        return Duration.ofSeconds(6);
    }

    @Override
    public long faultsEndAt() {
        return World.millis(9_000);
    }

    /** Several long holders may follow each other. */
    @Override
    public Duration recovery() {
        return Duration.ofSeconds(25);
    }

    @Override
    public LockBackend connect(String name, World.Jvm jvm) {
        ModelConnection connection = new ModelConnection(world, jvm, redis);
        if (world.chance(0.35)) {
            struck.add(name);
            long length = world.upToMillis(4_000);
            world.after(
                    firstAt - World.millis(700) + world.upToMillis(1_500),
                    () -> history.faults.add(
                            world.chance(0.5) ? jvm.freeze(name, length) : connection.cut(name, length)));
        }
        return new RecoveringBackend(redis, connection, jvm);
    }

    @Override
    public List<String> entries() {
        return redis.store.entries();
    }

    @Override
    public boolean mayLoseLocks(String name) {
        return struck.contains(name);
    }
}

package io.lockonce.lock.engine;

import io.lockonce.lock.spi.LockBackend;
import java.time.Duration;
import java.util.List;

/**
 * One JVM gets every reply later than a lease after the store sent it, and nothing else goes wrong. So each of its
 * grants has expired by the time it arrives, and another JVM may have the lock. Only a deadline that is counted from
 * the request keeps the slow JVM out.
 */
final class SlowReplies implements Scenario {

    private static final String SLOW_JVM = "jvm-0";

    private final World world;
    private final Flaw flaw;
    private final ModelStore store;

    SlowReplies(World world, Flaw flaw) {
        this.world = world;
        this.flaw = flaw;
        store = new ModelStore(world);
    }

    @Override
    public Duration lease() {
        return Duration.ofMillis(200);
    }

    @Override
    public long faultsEndAt() {
        return World.millis(60_000);
    }

    @Override
    public Duration recovery() {
        return Duration.ofSeconds(8);
    }

    @Override
    public LockBackend connect(String name, World.Jvm jvm) {
        long delay = name.equals(SLOW_JVM) ? lease().multipliedBy(2).toNanos() : 0;
        return new UnreliableBackend(world, jvm, store, flaw, new UnreliableBackend.Faults(faultsEndAt(), 0, delay));
    }

    @Override
    public List<String> entries() {
        return store.entries();
    }

    @Override
    public boolean mayLoseLocks(String name) {
        return name.equals(SLOW_JVM);
    }
}

package io.lockonce.lock.engine;

import io.lockonce.lock.spi.LockBackend;
import java.time.Duration;
import java.util.List;

/**
 * One JVM works for long, gets its replies almost half a lease late, and loses every renewal. Nothing else goes wrong.
 * If it counted its deadline from the reply, it would still be working when the store lets the next JVM in.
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
        return Duration.ofSeconds(3);
    }

    @Override
    public long faultsEndAt() {
        return World.millis(120_000);
    }

    @Override
    public Duration recovery() {
        return Duration.ofSeconds(8);
    }

    @Override
    public LockBackend connect(String name, World.Jvm jvm) {
        boolean slow = name.equals(SLOW_JVM);
        // The engine would refuse a grant that took more than half of its lease.
        long delay = slow ? World.millis(1_400) : 0;
        return new UnreliableBackend(
                world, jvm, store, flaw, new UnreliableBackend.Faults(faultsEndAt(), 0, delay, slow));
    }

    @Override
    public double longWorkOdds(String name) {
        return name.equals(SLOW_JVM) ? 1 : 0;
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

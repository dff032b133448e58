package io.lockonce.lock.engine;

import io.lockonce.faults.History;
import io.lockonce.lock.spi.LockBackend;
import java.time.Duration;
import java.util.List;

/** A store that keeps its data, a network that delays, repeats and loses messages, and JVMs that pause. */
final class BadNetwork implements Scenario {

    private final World world;
    private final History history;
    private final Flaw flaw;
    private final ModelStore store;

    BadNetwork(World world, History history, Flaw flaw) {
        this.world = world;
        this.history = history;
        this.flaw = flaw;
        store = new ModelStore(world);
    }

    @Override
    public Duration lease() {
        return Duration.ofSeconds(1);
    }

    @Override
    public long faultsEndAt() {
        return World.millis(5_000);
    }

    /** The last message of the faulty period arrives, its place in the queue lapses, and a long holder finishes. */
    @Override
    public Duration recovery() {
        return Duration.ofSeconds(8);
    }

    @Override
    public LockBackend connect(String name, World.Jvm jvm) {
        double odds = List.of(0.0, 0.02, 0.1, 0.3).get(world.random.nextInt(4));
        LockBackend backend = new UnreliableBackend(
                world, jvm, store, flaw, new UnreliableBackend.Faults(faultsEndAt(), odds, 0, false));
        if (world.chance(0.4)) {
            world.after(world.upToMillis(3_000), () -> history.faults.add(jvm.freeze(name, world.upToMillis(2_000))));
        }
        return backend;
    }

    @Override
    public List<String> entries() {
        return store.entries();
    }

    @Override
    public boolean mayLoseLocks(String name) {
        return true;
    }
}

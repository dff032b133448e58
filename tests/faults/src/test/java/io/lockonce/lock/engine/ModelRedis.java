package io.lockonce.lock.engine;

import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.Renewal;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** A {@link ModelStore} that can lose its data, under the rules of {@code epoch.lua} and {@code restore.lua}. */
public final class ModelRedis {

    public static final int GROUPS = 2;

    final ModelStore store;

    /** Counts the starts of the server. */
    int run;

    long downUntil;

    private final World world;
    private final long grace;
    private final Map<Integer, Group> groups = new HashMap<>();
    private long fullUntil;

    /** The reply to a probe or a restore. */
    public record Reply(String epoch, boolean inGrace, String holder) {}

    private final class Group {
        final long began = world.stamp();
        final String epoch = began + " " + run;
        long lastToken;

        /** Zero once a script has found the grace period over. */
        long graceEnds;

        /** What the last token would be if nobody had been granted a lock since the loss. */
        long expected;

        boolean untouched;

        long nextToken() {
            lastToken = Math.max(lastToken + 1, world.now() / 1_000);
            return lastToken;
        }
    }

    ModelRedis(World world, long grace) {
        this.world = world;
        this.grace = grace;
        store = new ModelStore(world);
    }

    public static int groupOf(String key) {
        return Math.floorMod(key.hashCode(), GROUPS);
    }

    void flush() {
        groups.clear();
        store.clear();
    }

    void restart(long downtime) {
        flush();
        run++;
        downUntil = Math.max(downUntil, world.now() + downtime);
    }

    /** Evicts whatever has a TTL, and is then out of memory for a time. Epochs and last tokens never have one. */
    void fill(long time, boolean locksHaveTtl) {
        if (locksHaveTtl) {
            store.clear();
        }
        fullUntil = world.now() + time;
    }

    /** Returns nothing for another epoch or a grace period. */
    public Optional<AcquireOutcome> acquire(Claim claim, boolean queue, String epoch) {
        Group group = groups.get(groupOf(claim.key()));
        if (group == null || group.graceEnds != 0 || !group.epoch.equals(epoch)) {
            return Optional.empty();
        } else if (world.now() < fullUntil) {
            throw new IllegalStateException("OOM command not allowed");
        }
        return Optional.of(store.acquire(claim, queue, group::nextToken));
    }

    public Renewal renew(Claim claim) {
        return store.renew(claim);
    }

    public void release(Claim claim, boolean forGood) {
        store.release(claim, forGood, true);
    }

    public Reply probe(int number, String known, long seen, String key) {
        Group group = checkEpoch(number, known, seen);
        boolean inGrace = group.graceEnds != 0;
        return new Reply(group.epoch, inGrace, inGrace && key != null ? store.holderOf(key) : null);
    }

    public Reply restore(Claim claim, String known, long token) {
        Group group = checkEpoch(groupOf(claim.key()), known, token);
        boolean inGrace = group.graceEnds != 0;
        boolean held = store.restore(claim, token, inGrace && group.untouched);
        return new Reply(group.epoch, inGrace, held ? claim.owner() : null);
    }

    private Group checkEpoch(int number, String known, long seen) {
        Group group = groups.computeIfAbsent(number, first -> new Group());
        if (!known.isEmpty() && !known.equals(group.epoch)) {
            group.graceEnds = Math.max(group.graceEnds, group.began + grace);
        }
        group.untouched = group.lastToken == group.expected;
        if (group.graceEnds <= world.now()) {
            group.graceEnds = 0;
            group.expected = 0;
        } else if (seen > group.lastToken) {
            group.expected = group.untouched ? seen : group.expected;
            group.lastToken = seen;
        }
        return group;
    }
}

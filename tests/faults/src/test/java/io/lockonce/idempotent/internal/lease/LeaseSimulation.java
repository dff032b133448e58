package io.lockonce.idempotent.internal.lease;

import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.internal.store.RecordClaim;
import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.idempotent.internal.store.local.LocalRecordStore;
import io.lockonce.lock.engine.World;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;

/** Clients on three JVMs retry a few keys, while the store either goes away for a while or mistreats its messages. */
final class LeaseSimulation {

    private static final Duration LEASE = Duration.ofSeconds(3);
    private static final long FAULTS_END = World.millis(20_000);
    private static final IdempotencyRequest REQUEST = IdempotencyRequest.ofKey("pay", "key");

    final World world;
    final SimulatedThreads threads;
    final RecordStore store;
    final LeaseFlaw flaw;
    final List<String> history = new ArrayList<>();

    private final List<String> violations = new ArrayList<>();
    private final List<LeaseManager> jvms = new ArrayList<>();
    private final List<Key> keys = new ArrayList<>();
    private final boolean outage;
    private final long outageStart;
    private final long outageEnd;
    private int owners;

    private static final class Key {

        final String id;
        final boolean rerun;
        final Set<String> results = new HashSet<>();
        final Set<LeaseManager> completedOn = new HashSet<>();
        int effects;

        Key(String id, boolean rerun) {
            this.id = id;
            this.rerun = rerun;
        }
    }

    LeaseSimulation(long seed, LeaseFlaw flaw) {
        this.flaw = flaw;
        // Neighbouring seeds would begin with the same choice.
        world = new World(new SplittableRandom(seed).nextLong());
        threads = new SimulatedThreads(world);
        store = new LocalRecordStore(world::now);
        outage = world.chance(0.3);
        outageStart = world.upToMillis(1_500);
        outageEnd = outageStart + World.millis(2_000) + world.upToMillis(4_000);
        for (int i = 0; i < 3; i++) {
            jvms.add(new LeaseManager(new UnreliableStore(this), threads.scheduler(), "refused"));
            keys.add(new Key("key " + i, world.chance(0.5)));
        }
    }

    boolean isAway(long reconnectNanos) {
        return outage && world.now() >= outageStart && world.now() < outageEnd + reconnectNanos;
    }

    boolean dropsMessages() {
        return !outage && world.now() < FAULTS_END;
    }

    /** Returns the promises that were broken. */
    List<String> run() {
        for (Key key : keys) {
            for (int client = 0; client < 2; client++) {
                int tries = outage ? 40 : 1 + world.random.nextInt(6);
                threads.start(world.upToMillis(1_000), () -> {
                    // In an outage duplicates keep coming, also after one has been answered from its JVM's memory.
                    for (int i = 0; i < tries && (!tryOnce(key) || outage); i++) {
                        threads.sleep(world.upToMillis(outage ? 200 : 1_000));
                    }
                });
            }
        }
        boolean settled = world.runUntil(World.millis(300_000));
        if (!settled || !jvms.stream().allMatch(LeaseManager::isIdle)) {
            violations.add("a call has not been settled");
        }
        keys.forEach(key -> threads.start(Math.max(0, FAULTS_END - world.now()), () -> checkAtRest(key)));
        world.runUntil(World.millis(600_000));
        threads.failures.forEach(failure -> violations.add(failure.toString()));
        return violations;
    }

    /** Returns whether the client has got a result. */
    private boolean tryOnce(Key key) {
        LeaseManager jvm = jvms.get(world.random.nextInt(jvms.size()));
        boolean completedHere = key.completedOn.contains(jvm);
        boolean completed = !key.completedOn.isEmpty();
        LeaseManager.Answer answer;
        try {
            answer = claim(jvm, key);
        } catch (IdempotencyStoreException e) {
            return false;
        }
        if (answer.call() != null) {
            // A JVM that goes on losing messages cannot tell the others, so then only its own knowledge counts.
            if (completedHere || (completed && outage)) {
                violations.add(key.id + " ran after it had completed");
            }
            return work(key, jvm, answer.call());
        }
        boolean replayed = answer.record() != null && answer.record().state() == KeyState.COMPLETED;
        if (replayed && !key.results.contains(answer.record().result())) {
            violations.add(key.id + " was replayed with a result that no call has returned");
        }
        return replayed;
    }

    private boolean work(Key key, LeaseManager jvm, LeasedCall call) {
        String result = "result " + world.now();
        history.add(key.id + " " + result);
        threads.sleep(world.upToMillis(1_000));
        int roll = world.random.nextInt(10);
        if (roll < 3) {
            call.failed(true);
            return false;
        }
        if (++key.effects > 1 && !key.rerun) {
            violations.add(key.id + " took effect twice");
        }
        if (roll == 3) {
            call.failed(false);
        } else if (roll == 4) {
            call.abandon();
        } else if (roll == 5) {
            call.returned(result, Duration.ofDays(1));
            call.failed(false);
        } else {
            // Completing without the result is allowed, for a store that keeps refusing it.
            key.results.addAll(List.of(result, "refused"));
            call.returned(result, Duration.ofDays(1));
            boolean recorded = call.committed();
            if (recorded) {
                key.completedOn.add(jvm);
            }
            return recorded;
        }
        return false;
    }

    private void checkAtRest(Key key) {
        LeaseManager.Answer answer = claim(jvms.get(0), key);
        if (answer.call() != null) {
            answer.call().failed(true);
        }
        if (key.effects == 0 && answer.call() == null) {
            violations.add(key.id + " is blocked, though it has had no effect");
        }
        if (key.effects == 1 && !key.completedOn.isEmpty() && !isCompleted(answer)) {
            violations.add(key.id + " has completed, but was never recorded");
        }
    }

    private static boolean isCompleted(LeaseManager.Answer answer) {
        return answer.record() != null && answer.record().state() == KeyState.COMPLETED;
    }

    private LeaseManager.Answer claim(LeaseManager jvm, Key key) {
        return jvm.claim(
                new RecordClaim(key.id, "owner " + ++owners, "payload", "user", LEASE, key.rerun),
                REQUEST,
                record -> true);
    }
}

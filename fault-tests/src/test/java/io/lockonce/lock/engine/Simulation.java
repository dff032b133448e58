package io.lockonce.lock.engine;

import io.lockonce.faults.Checker;
import io.lockonce.faults.History;
import io.lockonce.lock.LockException;
import io.lockonce.lock.LockMode;
import io.lockonce.lock.LockRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/** Three JVMs with three callers each, through bad weather and then a calm in which all must come to rest. */
final class Simulation {

    private static final Duration LEASE = Duration.ofSeconds(1);
    private static final long CALM_FROM = World.millis(5_000);

    /** The last message of the bad weather arrives, its place in the queue lapses, and a long holder finishes. */
    private static final Duration RECOVERY = Duration.ofSeconds(8);

    private static final long END = CALM_FROM + World.millis(500);
    private static final List<String> KEYS = List.of("a", "b", "c");

    final History history = new History();

    private final World world;
    private final ModelStore store;
    private final List<BackendDriver> drivers = new ArrayList<>();
    private int finished;

    Simulation(long seed, Flaw flaw) {
        world = new World(seed);
        store = new ModelStore(world);
        for (int i = 0; i < 3; i++) {
            World.Jvm jvm = world.new Jvm();
            BackendDriver driver = new BackendDriver(
                    new UnreliableBackend(world, jvm, store, flaw, CALM_FROM),
                    jvm,
                    EngineSettings.DEFAULTS,
                    new Owners("simulation", "jvm"),
                    new Observers());
            drivers.add(driver);
            String name = "jvm-" + i;
            for (int caller = 0; caller < 3; caller++) {
                jvm.dispatch(new Caller(name, jvm, driver)::next);
            }
            if (world.chance(0.4)) {
                world.after(world.upToMillis(3_000), () -> freeze(name, jvm));
            }
        }
    }

    List<String> run() {
        if (!world.runUntil(END + World.millis(60_000))) {
            history.surprises.add("timers were still running a minute after the last call");
        }
        if (finished < 9 || !drivers.stream().allMatch(driver -> driver.lines.isEmpty() && driver.releaser.isIdle())) {
            history.surprises.add(finished + " of 9 callers finished, or a line is not empty");
        }
        history.leftovers.addAll(store.entries());
        return Checker.violations(history, RECOVERY, Set.of());
    }

    private void freeze(String name, World.Jvm jvm) {
        jvm.frozenUntil = world.now() + world.upToMillis(2_000);
        history.faults.add(
                new History.Fault("pause", name, true, true, world.now(), jvm.frozenUntil + World.millis(1)));
    }

    private <T> T any(List<T> choices) {
        return choices.get(world.random.nextInt(choices.size()));
    }

    private final class Caller {

        private final String name;
        private final World.Jvm jvm;
        private final BackendDriver driver;

        Caller(String name, World.Jvm jvm, BackendDriver driver) {
            this.name = name;
            this.jvm = jvm;
            this.driver = driver;
        }

        void next() {
            if (world.now() < END) {
                LockRequest request = LockRequest.of(
                                List.of(any(KEYS), any(KEYS)).subList(0, any(List.of(1, 1, 2))))
                        .waitTime(Duration.ofMillis(any(List.of(0, 5, 300, 3_000))));
                call(any(List.of(request, request, request, request.permits(2), request.mode(LockMode.READ))), false);
            } else {
                // Whatever has gone before, every key can now be had.
                call(LockRequest.of(KEYS).waitTime(RECOVERY.multipliedBy(2)), true);
            }
        }

        private void call(LockRequest request, boolean last) {
            Terms terms = Terms.of(driver, request.leaseTime(LEASE), null);
            long asked = world.now();
            Pursuit pursuit = !last && world.chance(0.15)
                    ? AnyKey.begin(terms, request.keys())
                    : AllKeys.begin(terms, request.keys());
            AtomicBoolean over = new AtomicBoolean();
            if (!last && world.chance(0.1)) {
                jvm.schedule(world.upToMillis(50), () -> {
                    if (!over.getAndSet(true)) {
                        pursuit.abandon();
                        next();
                    }
                });
            }
            pursuit.outcome()
                    .thenAccept(outcome -> jvm.dispatch(() -> {
                        if (!over.getAndSet(true)) {
                            long bound = terms.waitTime()
                                    .plus(BackendDriver.STORE_TIMEOUT)
                                    .plusMillis(1)
                                    .toNanos();
                            history.waits.add(new History.Wait(name, asked, world.now(), bound));
                            enter(outcome, last);
                        }
                    }));
        }

        private void enter(Supplier<Grant> outcome, boolean last) {
            Runnable then = last ? () -> finished++ : () -> jvm.schedule(world.upToMillis(40), this::next);
            try {
                Grant grant = outcome.get();
                history.acquisitions++;
                long from = world.stamp();
                long work = last ? 0 : world.upToMillis(world.chance(0.04) ? 2_500 : any(List.of(1, 1, 60)));
                work(grant, from, from + work, 0, then);
            } catch (LockException refused) {
                if (last) {
                    history.surprises.add("no progress in the calm: " + refused.getMessage());
                }
                then.run();
            }
        }

        private void work(Grant grant, long from, long until, long lastValid, Runnable then) {
            boolean held = grant.isHeld();
            long valid = held ? world.stamp() : lastValid;
            if (held && world.now() < until) {
                jvm.schedule(
                        Math.min(until - world.now(), World.millis(25)), () -> work(grant, from, until, valid, then));
                return;
            }
            if (valid != 0) {
                grant.keys()
                        .forEach(key -> history.holds.add(new History.Hold(
                                name, key, grant.limit(), grant.of(key).token(), from, from, valid)));
            }
            grant.release().thenRun(then);
        }
    }
}

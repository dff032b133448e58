package io.lockonce.lock.engine;

import io.lockonce.faults.Checker;
import io.lockonce.faults.History;
import io.lockonce.lock.LockException;
import io.lockonce.lock.LockMode;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.internal.acquisition.BackendDriver;
import io.lockonce.lock.internal.acquisition.Observers;
import io.lockonce.lock.internal.keys.AcquiredKeys;
import io.lockonce.lock.internal.keys.AllKeys;
import io.lockonce.lock.internal.keys.AnyKey;
import io.lockonce.lock.internal.keys.PendingRequest;
import io.lockonce.lock.internal.request.OwnerIds;
import io.lockonce.lock.internal.request.ResolvedRequest;
import io.lockonce.lock.internal.store.Grant;
import io.lockonce.lock.internal.store.StoreClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import java.util.function.Supplier;

/**
 * Three JVMs with three callers each, through a period of faults and then one without, in which all must come to rest.
 */
final class Simulation {

    private static final List<String> KEYS = List.of("a", "b", "c");

    final History history = new History();

    private final World world;
    private final Scenario scenario;
    private final long end;
    private final List<BackendDriver> drivers = new ArrayList<>();
    private int finished;

    Simulation(long seed, Flaw flaw) {
        this(seed, (world, history) -> new BadNetwork(world, history, flaw));
    }

    Simulation(long seed, Flaw flaw, RedisTrouble.Kind kind) {
        this(seed, (world, history) -> new RedisTrouble(world, history, flaw, kind));
    }

    Simulation(long seed, BiFunction<World, History, Scenario> plan) {
        world = new World(seed);
        scenario = plan.apply(world, history);
        end = scenario.faultsEndAt() + World.millis(500);
        for (int i = 0; i < 3; i++) {
            String name = "jvm-" + i;
            World.Jvm jvm = world.new Jvm();
            BackendDriver driver = new BackendDriver(
                    scenario.connect(name, jvm),
                    jvm,
                    new ResolvedRequest.Defaults(
                            EngineSettings.DEFAULTS.waitTime(), EngineSettings.DEFAULTS.leaseTime()),
                    EngineSettings.DEFAULTS.maxWaiters(),
                    new OwnerIds("simulation", name),
                    new Observers());
            drivers.add(driver);
            for (int caller = 0; caller < 3; caller++) {
                jvm.dispatch(new Caller(name, jvm, driver)::next);
            }
        }
    }

    List<String> run() {
        if (!world.runUntil(end + World.millis(60_000))) {
            history.surprises.add("timers were still running a minute after the last call");
        }
        if (finished < 9 || !drivers.stream().allMatch(BackendDriver::isIdle)) {
            history.surprises.add(finished + " of 9 callers finished, or a queue is not empty");
        }
        history.leftovers.addAll(scenario.entries());
        return Checker.violations(history, scenario.recovery(), Set.of());
    }

    /** A backend that keeps watch over its store never comes to rest by itself. */
    private void finishCaller() {
        if (++finished == 9) {
            drivers.forEach(driver -> driver.backend().close());
        }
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
            if (world.now() < end) {
                LockRequest request = LockRequest.of(
                                List.of(any(KEYS), any(KEYS)).subList(0, any(List.of(1, 1, 2))))
                        .waitTime(Duration.ofMillis(any(List.of(0, 5, 300, 3_000))));
                call(any(List.of(request, request, request, request.permits(2), request.mode(LockMode.READ))), false);
            } else {
                // Whatever has gone before, every key can now be had.
                call(LockRequest.of(KEYS).waitTime(scenario.recovery().multipliedBy(2)), true);
            }
        }

        private void call(LockRequest request, boolean last) {
            ResolvedRequest resolved = driver.resolve(request.leaseTime(scenario.lease()), null);
            long asked = world.now();
            PendingRequest pending = !last && world.chance(0.15)
                    ? AnyKey.begin(driver, resolved, request.keys())
                    : AllKeys.begin(driver, resolved, request.keys());
            AtomicBoolean over = new AtomicBoolean();
            if (!last && world.chance(0.1)) {
                jvm.schedule(world.upToMillis(50), () -> {
                    if (!over.getAndSet(true)) {
                        pending.abandon();
                        next();
                    }
                });
            }
            pending.outcome()
                    .thenAccept(outcome -> jvm.dispatch(() -> {
                        if (!over.getAndSet(true)) {
                            long bound = resolved.waitTime()
                                    .plus(StoreClient.TIMEOUT)
                                    .plusMillis(1)
                                    .toNanos();
                            history.waits.add(new History.Wait(name, asked, world.now(), bound));
                            enter(outcome, last);
                        }
                    }));
        }

        private void enter(Supplier<AcquiredKeys> outcome, boolean last) {
            Runnable then = last ? Simulation.this::finishCaller : () -> jvm.schedule(world.upToMillis(40), this::next);
            try {
                AcquiredKeys grant = outcome.get();
                history.acquisitions++;
                long from = world.stamp();
                int longWork = (int) scenario.lease().plusMillis(1_500).toMillis();
                long work = last
                        ? 0
                        : world.upToMillis(
                                world.chance(scenario.longWorkOdds(name)) ? longWork : any(List.of(1, 1, 60)));
                work(grant, from, from + work, 0, then);
            } catch (LockException refused) {
                if (last) {
                    history.surprises.add("no progress in the calm: " + refused.getMessage());
                }
                then.run();
            }
        }

        private void work(AcquiredKeys grant, long from, long until, long lastValid, Runnable then) {
            boolean held = grant.isHeld();
            long valid = held ? world.stamp() : lastValid;
            if (held && world.now() < until) {
                jvm.schedule(
                        Math.min(until - world.now(), World.millis(25)), () -> work(grant, from, until, valid, then));
                return;
            }
            if (!held && !scenario.mayLoseLocks(name)) {
                history.surprises.add(
                        name + " lost " + grant.keys() + " at " + world.now() + " with no fault of its own");
            }
            if (valid != 0) {
                grant.keys().forEach(key -> {
                    long token = grant.of(key).token();
                    // The tokens of a store that can forget are the microsecond of the grant.
                    long granted = token / Grant.TOKENS * 1_000;
                    history.holds.add(new History.Hold(name, key, grant.limit(), token, granted, from, valid));
                });
            }
            grant.release().thenRun(then);
        }
    }
}

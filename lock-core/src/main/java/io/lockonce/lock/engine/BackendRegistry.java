package io.lockonce.lock.engine;

import io.lockonce.internal.Keys;
import io.lockonce.internal.Stages;
import io.lockonce.lock.LockException;
import io.lockonce.lock.LockException.Reason;
import io.lockonce.lock.internal.acquisition.BackendDriver;
import io.lockonce.lock.spi.LockBackend;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Function;
import java.util.function.Supplier;

/** An engine's backends by name. One that was only offered is made when a request first names it. */
final class BackendRegistry {

    private final SortedMap<String, Supplier<LockBackend>> offers;
    private final Function<LockBackend, BackendDriver> driverFactory;
    private final Map<String, BackendDriver> made = new ConcurrentSkipListMap<>(String.CASE_INSENSITIVE_ORDER);
    private final Duration shutdownGrace;
    private boolean draining;
    private boolean closing;

    BackendRegistry(
            SortedMap<String, Supplier<LockBackend>> offers,
            Function<LockBackend, BackendDriver> driverFactory,
            Duration shutdownGrace) {
        this.shutdownGrace = shutdownGrace;
        this.offers = offers;
        this.driverFactory = driverFactory;
    }

    BackendDriver named(String name) {
        BackendDriver driver = made.get(name);
        return driver != null ? driver : make(name);
    }

    private synchronized BackendDriver make(String name) {
        Supplier<LockBackend> offer = offers.get(name);
        if (offer == null) {
            throw new IllegalArgumentException(
                    "No lock backend is named " + Keys.quote(name) + ". These are set up: " + offers.keySet() + ".");
        }
        if (!made.containsKey(name) && (draining || closing)) {
            throw new LockException(
                    Reason.SHUTTING_DOWN,
                    null,
                    "Lock backend " + name + " was refused because the application is shutting down.",
                    null);
        }
        // Under the name as it was offered, whatever the letter case of the request.
        return made.computeIfAbsent(offers.tailMap(name).firstKey(), absent -> driverFactory.apply(offer.get()));
    }

    Set<String> inUse() {
        return made.keySet();
    }

    Map<String, CompletionStage<Void>> connections() {
        Map<String, CompletionStage<Void>> all = new TreeMap<>();
        made.forEach((name, driver) -> all.put(name, driver.store().connection()));
        return all;
    }

    void drain() {
        synchronized (this) {
            draining = true;
        }
        Stages.allOf(List.copyOf(made.values()), driver -> driver.drain(shutdownGrace))
                .join();
    }

    void disconnect(Map<String, Supplier<LockBackend>> factories) {
        factories.forEach((name, factory) -> {
            BackendDriver driver = made.get(name);
            if (driver != null) {
                driver.disconnect(factory);
            }
        });
    }

    synchronized void resume() {
        draining = false;
        made.values().forEach(BackendDriver::resume);
    }

    void close() {
        synchronized (this) {
            closing = true;
        }
        made.values().forEach(BackendDriver::beginClosing);
        drain();
        made.values().forEach(driver -> driver.store().close());
    }
}

package io.lockonce.lock.engine;

import io.lockonce.internal.Scheduler;
import io.lockonce.lock.internal.acquisition.BackendDriver;
import io.lockonce.lock.internal.ownership.AsyncLocks;
import io.lockonce.lock.internal.ownership.ThreadLocks;
import io.lockonce.lock.spi.LockBackend;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What an engine has once it is set up. */
final class EngineParts {

    final BackendRegistry drivers;
    final ThreadLocks threadLocks;
    final AsyncLocks asyncLocks;
    private final Supplier<String> defaultName;
    private final Map<String, Supplier<LockBackend>> replacements;
    private final Scheduler scheduler;
    private volatile @Nullable BackendDriver defaultDriver;

    EngineParts(
            BackendRegistry drivers,
            Supplier<String> defaultName,
            Map<String, Supplier<LockBackend>> replacements,
            ThreadLocks threadLocks,
            Scheduler scheduler) {
        this.drivers = drivers;
        this.defaultName = defaultName;
        this.replacements = replacements;
        this.threadLocks = threadLocks;
        this.scheduler = scheduler;
        asyncLocks = new AsyncLocks(threadLocks);
    }

    BackendDriver defaultDriver() {
        BackendDriver driver = defaultDriver;
        if (driver == null) {
            driver = drivers.named(defaultName.get());
            defaultDriver = driver;
        }
        return driver;
    }

    /** Returns null until something has needed the default backend. */
    @Nullable
    BackendDriver chosenDefault() {
        return defaultDriver;
    }

    void stop() {
        drivers.drain();
        drivers.disconnect(replacements);
    }

    void close() {
        drivers.close();
        scheduler.close();
    }
}

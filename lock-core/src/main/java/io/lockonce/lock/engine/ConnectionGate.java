package io.lockonce.lock.engine;

import io.lockonce.internal.TemporarilyUnfitException;
import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.LockException;
import io.lockonce.lock.internal.acquisition.BackendDriver;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Fails calls to a store that is set up wrongly, where no start-up has been there to stop for it. */
final class ConnectionGate {

    private static final Duration CONNECT_WAIT = Duration.ofSeconds(5);

    private final Set<BackendDriver> passed = ConcurrentHashMap.newKeySet();
    private final Map<BackendDriver, Long> deadlines = new ConcurrentHashMap<>();

    CompletionStage<Void> start(BackendDriver driver) {
        deadlines.putIfAbsent(driver, System.nanoTime() + CONNECT_WAIT.toNanos());
        return driver.store().start();
    }

    /** Returns the driver, unless its store is known to be set up wrongly. */
    BackendDriver pass(BackendDriver driver, boolean mayWait) {
        if (passed.contains(driver)) {
            return driver;
        }
        CompletableFuture<Void> connection = start(driver).toCompletableFuture();
        long left = mayWait ? deadlines.getOrDefault(driver, System.nanoTime()) - System.nanoTime() : 0;
        try {
            connection.get(Math.max(0, left), TimeUnit.NANOSECONDS);
            passed.add(driver);
        } catch (ExecutionException e) {
            if (e.getCause() instanceof IllegalArgumentException wrong
                    && !(wrong instanceof TemporarilyUnfitException)) {
                throw new LockBackendException(
                        "Lock backend " + driver.backend().name() + " cannot be used as it is set up. "
                                + wrong.getMessage() + " Then restart the application.",
                        wrong);
            } else if (!(e.getCause() instanceof LockException)) {
                // The store was down. Each call finds out for itself whether it still is.
                passed.add(driver);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (TimeoutException stillConnecting) {
            return driver;
        }
        return driver;
    }
}

package io.lockonce.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.lockonce.internal.Daemons;
import io.lockonce.internal.Stages;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.engine.EngineSettings;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.spi.BackendListener;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spi.LockState;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntUnaryOperator;
import org.awaitility.core.ConditionFactory;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;

/** The methods that a backend's test implements, and the helpers that the contract suite's tests share. */
public abstract class ContractFixture {

    /** A lease so long that it does not expire during a test. */
    protected static final Duration LONG_LEASE = Duration.ofSeconds(30);

    /** A key that no other test uses. */
    protected final String key = "key-" + UUID.randomUUID();

    private final ExecutorService threads = Executors.newCachedThreadPool(Daemons.named("contract"));
    private final Deque<AutoCloseable> resources = new ArrayDeque<>();
    private @Nullable LockBackend observer;

    /** For subclasses. */
    protected ContractFixture() {}

    /**
     * Returns a backend on the store under test with connections of its own, as another JVM would have.
     *
     * @param ports maps each server's loopback port to the one that this backend must connect to
     * @param lease what the test will ask for, in case the backend sets it per connection
     */
    protected abstract LockBackend newBackend(IntUnaryOperator ports, Duration lease);

    /** Lists the store's entries that belong to single keys, from this test or earlier ones. */
    protected abstract List<String> entriesInStore();

    /** Returns the lease for tests that wait until one expires. */
    protected Duration shortLease() {
        return Duration.ofSeconds(2);
    }

    /** Closes the resource after the test, before those that were registered earlier. */
    protected final <T extends AutoCloseable> T closeLater(T resource) {
        resources.push(resource);
        return resource;
    }

    @AfterEach
    final void closeResources() throws Exception {
        threads.shutdownNow();
        while (!resources.isEmpty()) {
            resources.pop().close();
        }
    }

    /** Returns a connected engine that stands for one JVM. */
    protected final LockEngine jvm() {
        return jvm(port -> port, LONG_LEASE);
    }

    /** As {@link #jvm()}, with this route to the store and this default lease. */
    protected final LockEngine jvm(IntUnaryOperator ports, Duration lease) {
        LockEngine engine = closeLater(LockEngine.builder(newBackend(ports, lease))
                .settings(new EngineSettings(Duration.ofSeconds(60), lease, 100_000, true, Duration.ofMillis(500)))
                .build());
        answer(engine.prepare(LockRequest.of(key)));
        return engine;
    }

    /** Returns a connected backend with no engine, so nothing renews its claims. */
    protected final LockBackend bareBackend(Duration lease) {
        LockBackend backend = closeLater(newBackend(port -> port, lease));
        answer(backend.start(new BackendListener() {
            @Override
            public void wake(String key) {}

            @Override
            public void lost(Claim claim, String reason) {}
        }));
        return backend;
    }

    /** Returns a claim on {@link #key} with a new owner. */
    protected final Claim claim(Duration lease) {
        return new Claim(key, UUID.randomUUID().toString(), lease);
    }

    /** Asks the store about {@link #key}, over a connection that no fault touches. */
    protected final LockState state() {
        if (observer == null) {
            observer = bareBackend(LONG_LEASE);
        }
        return answer(observer.inspect(key));
    }

    /** Waits until the store shows this many holders and waiters for {@link #key}. */
    protected final void awaitState(int holders, int waiters) {
        eventually().untilAsserted(() -> {
            LockState state = state();
            assertThat(state.holders()).as("holders").hasSize(holders);
            assertThat(state.waiters()).as("waiters").hasSize(waiters);
        });
    }

    /** Tells whether this JVM can take {@link #key} without waiting. */
    protected final boolean isFreeFor(LockTemplate jvm) {
        Optional<LockHandle> lock = tryFor(Duration.ZERO, jvm);
        lock.ifPresent(LockHandle::close);
        return lock.isPresent();
    }

    /** Runs the task on a thread of its own. */
    protected final <T> Future<T> inBackground(Callable<T> task) {
        return threads.submit(task);
    }

    /**
     * Runs the work under {@link #key} on a thread of its own, and returns once it has begun. The store shows a holder
     * sooner than that, while its grant may still be on its way.
     */
    protected final <T> Future<T> holdInBackground(LockTemplate jvm, Callable<T> work) {
        CompletableFuture<Void> begun = new CompletableFuture<>();
        Future<T> call = inBackground(() -> jvm.execute(key, lock -> {
            begun.complete(null);
            return work.call();
        }));
        answer(begun);
        return call;
    }

    /** Waits for a condition, for less time than a {@link #LONG_LEASE} takes to lapse. */
    protected static ConditionFactory eventually() {
        return await().pollInSameThread().pollInterval(Duration.ofMillis(10)).atMost(Duration.ofSeconds(15));
    }

    /** Waits for a backend's answer. */
    protected static <T> T answer(CompletionStage<T> stage) {
        return Stages.within(Duration.ofSeconds(20), stage).join();
    }

    /** Runs each task so many times on a thread of its own, and waits for them all. */
    final void runTogether(List<Callable<Object>> tasks, int times) throws Exception {
        awaitAll(tasks.stream()
                .map(task -> inBackground(() -> {
                    for (int i = 0; i < times; i++) {
                        task.call();
                    }
                    return true;
                }))
                .toList());
    }

    static void awaitAll(List<? extends Future<?>> workers) throws Exception {
        for (Future<?> worker : workers) {
            worker.get();
        }
    }

    /** Asks for {@link #key}, and waits this long for it. */
    final Optional<LockHandle> tryFor(Duration wait, LockTemplate jvm) {
        return jvm.tryAcquire(LockRequest.of(key).waitTime(wait));
    }
}

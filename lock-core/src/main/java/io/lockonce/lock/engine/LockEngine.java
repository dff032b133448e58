package io.lockonce.lock.engine;

import io.lockonce.internal.Keys;
import io.lockonce.internal.Scheduler;
import io.lockonce.internal.Stages;
import io.lockonce.lock.AsyncLockHandle;
import io.lockonce.lock.LockCallback;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.internal.acquisition.BackendDriver;
import io.lockonce.lock.internal.acquisition.Observers;
import io.lockonce.lock.internal.ownership.AsyncLocks;
import io.lockonce.lock.internal.ownership.LockView;
import io.lockonce.lock.internal.ownership.SegmentSearch;
import io.lockonce.lock.internal.ownership.ThreadLocks;
import io.lockonce.lock.internal.request.OwnerIds;
import io.lockonce.lock.internal.request.ResolvedRequest;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spi.LockObserver;
import io.lockonce.lock.spi.TransactionHook;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.locks.Lock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The {@link LockTemplate} over one or more backends, which it starts on first use and closes with itself. The Spring
 * Boot starter builds one; other programs use {@link #builder}.
 */
public final class LockEngine implements LockTemplate, AutoCloseable {

    private final BackendRegistry drivers;
    private final Map<String, Supplier<LockBackend>> replacements;
    private final BackendDriver defaultDriver;
    private final ThreadLocks threadLocks;
    private final AsyncLocks asyncLocks;
    private final Scheduler scheduler;
    private final Observers observers = new Observers();

    private LockEngine(Builder builder) {
        EngineSettings settings = builder.settings;
        threadLocks = new ThreadLocks(builder.transactions, settings.interruptOnLoss());
        asyncLocks = new AsyncLocks(threadLocks);
        scheduler = builder.scheduler != null ? builder.scheduler : Scheduler.system("lockonce");
        // The JVM's name is "pid@host". Unlike InetAddress, it does not fail where the host cannot be resolved.
        OwnerIds owners = new OwnerIds(
                builder.application,
                builder.host != null
                        ? builder.host
                        : ManagementFactory.getRuntimeMXBean().getName().replaceFirst(".*@", ""));
        var defaults = new ResolvedRequest.Defaults(settings.waitTime(), settings.leaseTime());
        drivers = new BackendRegistry(
                new TreeMap<>(builder.offers),
                backend -> new BackendDriver(backend, scheduler, defaults, settings.maxWaiters(), owners, observers),
                settings.shutdownGrace());
        replacements = Map.copyOf(builder.replacements);
        builder.given.forEach(drivers::named);
        defaultDriver = drivers.named(builder.given.get(0));
    }

    /** Begins an engine whose requests go to this backend unless they name another. */
    public static Builder builder(LockBackend defaultBackend) {
        return new Builder().backend(defaultBackend);
    }

    @Override
    public <T, E extends Throwable> T execute(LockRequest request, LockCallback<T, E> callback) throws E {
        return threadLocks.execute(driverFor(request), request, callback);
    }

    @Override
    public <T, E extends Throwable> Optional<T> executeOnAnySegment(
            LockRequest request, LockCallback<Optional<T>, E> callback) throws E {
        return new SegmentSearch(threadLocks, driverFor(request), request).run(callback);
    }

    @Override
    public <T> CompletableFuture<T> executeAsync(
            LockRequest request, LockCallback<? extends CompletionStage<T>, ?> callback) {
        return Stages.<T>call(() -> asyncLocks.execute(driverFor(request), request, callback))
                .toCompletableFuture();
    }

    @Override
    public <T> CompletableFuture<T> executeUntilComplete(
            LockRequest request, LockCallback<? extends CompletionStage<T>, ?> callback) {
        return Stages.<T>call(() -> asyncLocks.executeHere(driverFor(request), request, callback))
                .toCompletableFuture();
    }

    @Override
    public LockHandle acquire(LockRequest request) {
        return threadLocks.acquire(driverFor(request), request);
    }

    @Override
    public CompletableFuture<AsyncLockHandle> acquireAsync(LockRequest request, List<AsyncLockHandle> enclosing) {
        return Stages.call(() -> asyncLocks.acquire(driverFor(request), request, enclosing))
                .toCompletableFuture();
    }

    @Override
    public Lock asLock(String key) {
        return new LockView(threadLocks, defaultDriver, LockRequest.of(key));
    }

    /**
     * Connects the backend that this request would use, so that the first call need not.
     *
     * @throws IllegalArgumentException if it names a backend that the engine does not have, or one that cannot do
     *     what it asks
     */
    public CompletionStage<Void> prepare(LockRequest request) {
        BackendDriver driver = driverFor(request);
        String missing = ResolvedRequest.missingAbility(driver.backend(), request);
        if (missing != null) {
            throw new IllegalArgumentException(missing);
        }
        observers.declare(request.name());
        return driver.store().start();
    }

    /**
     * Connects the default backend, and completes when it and all that have been {@linkplain #prepare prepared} are
     * connected. It fails with an {@link IllegalArgumentException} if one of their stores is set up wrongly.
     */
    public CompletionStage<Void> connect() {
        defaultDriver.store().start();
        return drivers.connections();
    }

    /** Adds an observer, which hears of the requests that begin from now on. */
    public void observe(LockObserver observer) {
        observers.add(observer);
    }

    /**
     * Returns the oldest lock that this engine holds for each name and backend. It asks no store, and takes time in
     * proportion to the number of holders and waiters.
     */
    public List<OldestHold> oldestHolds() {
        List<OldestHold> holds = new ArrayList<>();
        for (String backend : drivers.inUse()) {
            BackendDriver driver = drivers.named(backend);
            driver.oldestHolds()
                    .forEach((name, age) ->
                            holds.add(new OldestHold(name, driver.backend().name(), age)));
        }
        return holds;
    }

    /**
     * How long a lock has been held.
     *
     * @param name as in {@link LockObserver#begin}
     */
    public record OldestHold(String name, String backend, Duration age) {}

    /** Returns an operator's view of this engine's stores. */
    public LockAdmin admin() {
        return new LockAdmin(drivers, defaultDriver);
    }

    /**
     * Refuses new acquisitions, fails those that wait, and blocks until the holders have finished, renewing their locks
     * meanwhile. A holder that outlasts the shutdown grace loses its lock, whose lease is left to lapse.
     */
    public void drain() {
        drivers.drain();
    }

    /**
     * {@linkplain #drain Drains} the engine, then closes the backends that are {@linkplain Builder#replaceable
     * replaceable}. A {@link #resume} makes them anew.
     */
    public void stop() {
        drivers.drain();
        drivers.disconnect(replacements);
    }

    /** Accepts acquisitions again, and ends a {@link #drain} that is under way. It cannot undo a close. */
    public void resume() {
        drivers.resume();
    }

    /** {@linkplain #drain Drains} the engine for good, then closes its backends. */
    @Override
    public void close() {
        drivers.close();
        scheduler.close();
    }

    private BackendDriver driverFor(LockRequest request) {
        return request.backend().map(drivers::named).orElse(defaultDriver);
    }

    /** Collects the parts of an engine. */
    public static final class Builder {

        private final SortedMap<String, Supplier<LockBackend>> offers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        private final List<String> given = new ArrayList<>();
        private final Map<String, Supplier<LockBackend>> replacements = new HashMap<>();
        private EngineSettings settings = EngineSettings.DEFAULTS;
        private TransactionHook transactions = ServiceLoader.load(
                        TransactionHook.class, LockEngine.class.getClassLoader())
                .findFirst()
                .orElse(new TransactionHook() {});
        private @Nullable Scheduler scheduler;
        private String application = "java";
        private @Nullable String host;

        private Builder() {}

        /** Adds a backend that requests can choose by its name. */
        public Builder backend(LockBackend backend) {
            given.add(backend.name());
            return backend(backend.name(), () -> backend);
        }

        /** Adds a backend that is made only if a request names it. */
        public Builder backend(String name, Supplier<LockBackend> factory) {
            if (offers.putIfAbsent(name, factory) != null) {
                throw new IllegalArgumentException("Two lock backends are named " + Keys.quote(name) + ".");
            }
            return this;
        }

        /** Lets {@link LockEngine#stop} close the backend of this name, because the factory makes another like it. */
        public Builder replaceable(String name, Supplier<LockBackend> factory) {
            replacements.put(name, factory);
            return this;
        }

        /** Replaces {@link EngineSettings#DEFAULTS}. */
        public Builder settings(EngineSettings settings) {
            this.settings = settings;
            return this;
        }

        /** Replaces the hook that is registered as a service, as the Spring Boot starter's is. */
        public Builder transactions(TransactionHook transactions) {
            this.transactions = transactions;
            return this;
        }

        /**
         * Says how this engine's holders and waiters appear to others.
         *
         * @param host null for this machine's name
         */
        public Builder origin(String application, @Nullable String host) {
            this.application = application;
            this.host = host;
            return this;
        }

        Builder scheduler(Scheduler scheduler) {
            this.scheduler = scheduler;
            return this;
        }

        /** Creates the engine, which the caller must close. */
        public LockEngine build() {
            return new LockEngine(this);
        }
    }
}

package io.lockonce.lock.engine;

import io.lockonce.internal.Keys;
import io.lockonce.internal.Scheduler;
import io.lockonce.internal.Stages;
import io.lockonce.internal.StartUp;
import io.lockonce.lock.AsyncLockHandle;
import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.LockCallback;
import io.lockonce.lock.LockException;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.internal.acquisition.BackendDriver;
import io.lockonce.lock.internal.acquisition.Observers;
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

    private final Supplier<Builder> setUp;
    private final Observers observers = new Observers();

    /** Only an engine that nobody has connected in advance needs its calls to look at the connection. */
    private final @Nullable ConnectionGate gate;

    private volatile @Nullable EngineParts parts;
    private boolean stopped;
    private boolean closed;

    private LockEngine(Supplier<Builder> setUp, @Nullable ConnectionGate gate) {
        this.setUp = setUp;
        this.gate = gate;
    }

    /**
     * Returns an engine that asks for its builder when it is first used, and until then has no thread and no backend.
     * What the supplier throws, that call throws, and the next call asks again.
     *
     * <p>A blocking call waits until its backend has had five seconds to connect. If the store is set up wrongly, that
     * call and all later ones fail with a {@link LockBackendException}.
     */
    public static LockEngine deferred(Supplier<Builder> setUp) {
        return new LockEngine(setUp, new ConnectionGate());
    }

    /**
     * Begins an engine that asks for the name of its default backend when a request first needs it. What the supplier
     * throws, that request throws.
     */
    public static Builder builderWithDefault(Supplier<String> defaultBackend) {
        return new Builder(defaultBackend);
    }

    /** Begins an engine whose requests go to this backend unless they name another. */
    public static Builder builder(LockBackend defaultBackend) {
        return new Builder(defaultBackend::name).backend(defaultBackend);
    }

    @Override
    public <T, E extends Throwable> T execute(LockRequest request, LockCallback<T, E> callback) throws E {
        return parts().threadLocks.execute(connected(request), request, callback);
    }

    @Override
    public <T, E extends Throwable> Optional<T> executeOnAnySegment(
            LockRequest request, LockCallback<Optional<T>, E> callback) throws E {
        return new SegmentSearch(parts().threadLocks, connected(request), request).run(callback);
    }

    @Override
    public <T> CompletableFuture<T> executeAsync(
            LockRequest request, LockCallback<? extends CompletionStage<T>, ?> callback) {
        return Stages.<T>call(() -> parts().asyncLocks.execute(connecting(request), request, callback))
                .toCompletableFuture();
    }

    @Override
    public <T> CompletableFuture<T> executeUntilComplete(
            LockRequest request, LockCallback<? extends CompletionStage<T>, ?> callback) {
        return Stages.<T>call(() -> parts().asyncLocks.executeHere(connected(request), request, callback))
                .toCompletableFuture();
    }

    @Override
    public LockHandle acquire(LockRequest request) {
        return parts().threadLocks.acquire(connected(request), request);
    }

    @Override
    public CompletableFuture<AsyncLockHandle> acquireAsync(LockRequest request, List<AsyncLockHandle> enclosing) {
        return Stages.call(() -> parts().asyncLocks.acquire(connecting(request), request, enclosing))
                .toCompletableFuture();
    }

    @Override
    public Lock asLock(String key) {
        LockRequest request = LockRequest.of(key);
        return new LockView(parts().threadLocks, connected(request), request);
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
        return start(driver);
    }

    /**
     * Connects the default backend, and completes when it and all that have been {@linkplain #prepare prepared} are
     * connected. It fails with an {@link IllegalArgumentException} if one of their stores is set up wrongly.
     */
    public CompletionStage<Void> connect() {
        start(parts().defaultDriver());
        return StartUp.all(List.copyOf(connections().values()));
    }

    /** Returns the outcome of connecting, by name, for each backend that is in use. It connects none. */
    public Map<String, CompletionStage<Void>> connections() {
        EngineParts made = parts;
        return made == null ? Map.of() : made.drivers.connections();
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
        for (String backend : connections().keySet()) {
            BackendDriver driver = parts().drivers.named(backend);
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
        return new LockAdmin(parts().drivers, parts()::chosenDefault);
    }

    /**
     * Refuses new acquisitions, fails those that wait, and blocks until the holders have finished, renewing their locks
     * meanwhile. A holder that outlasts the shutdown grace loses its lock, whose lease is left to lapse.
     */
    public void drain() {
        refuseSetUp(false).ifPresent(made -> made.drivers.drain());
    }

    /**
     * {@linkplain #drain Drains} the engine, then closes the backends that are {@linkplain Builder#replaceable
     * replaceable}. A {@link #resume} makes them anew.
     */
    public void stop() {
        refuseSetUp(false).ifPresent(EngineParts::stop);
    }

    /** Accepts acquisitions again, and ends a {@link #drain} that is under way. It cannot undo a close. */
    public void resume() {
        EngineParts made;
        synchronized (this) {
            stopped = false;
            made = parts;
        }
        if (made != null) {
            made.drivers.resume();
        }
    }

    /** {@linkplain #drain Drains} the engine for good, then closes its backends. */
    @Override
    public void close() {
        refuseSetUp(true).ifPresent(EngineParts::close);
    }

    private BackendDriver driverFor(LockRequest request) {
        Optional<String> named = request.backend();
        return named.isPresent() ? parts().drivers.named(named.get()) : parts().defaultDriver();
    }

    private BackendDriver connected(LockRequest request) {
        return gate == null ? driverFor(request) : gate.pass(driverFor(request), true);
    }

    private BackendDriver connecting(LockRequest request) {
        return gate == null ? driverFor(request) : gate.pass(driverFor(request), false);
    }

    private CompletionStage<Void> start(BackendDriver driver) {
        return gate == null ? driver.store().start() : gate.start(driver);
    }

    private EngineParts parts() {
        EngineParts made = parts;
        // The supplier runs outside the monitor, because it may wait for locks of its own.
        return made != null ? made : assemble(setUp.get());
    }

    private synchronized EngineParts assemble(Builder builder) {
        EngineParts made = parts;
        if (made == null) {
            if (stopped || closed) {
                throw new LockException(
                        LockException.Reason.SHUTTING_DOWN,
                        null,
                        "The lock was refused because the application is shutting down.",
                        null);
            }
            made = builder.parts(observers);
            parts = made;
        }
        return made;
    }

    /** Returns the parts if there are any. Otherwise none are made from now on. */
    private synchronized Optional<EngineParts> refuseSetUp(boolean forGood) {
        stopped = true;
        closed |= forGood;
        return Optional.ofNullable(parts);
    }

    /** Collects the parts of an engine. */
    public static final class Builder {

        private final SortedMap<String, Supplier<LockBackend>> offers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        private final Supplier<String> defaultBackend;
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

        private Builder(Supplier<String> defaultBackend) {
            this.defaultBackend = defaultBackend;
        }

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
            LockEngine engine = new LockEngine(() -> this, null);
            EngineParts made = engine.parts();
            if (!given.isEmpty()) {
                made.defaultDriver();
            }
            return engine;
        }

        private EngineParts parts(Observers observers) {
            Scheduler timers = scheduler != null ? scheduler : Scheduler.system("lockonce");
            // The JVM's name is "pid@host". Unlike InetAddress, it does not fail where the host cannot be resolved.
            OwnerIds owners = new OwnerIds(
                    application,
                    host != null
                            ? host
                            : ManagementFactory.getRuntimeMXBean().getName().replaceFirst(".*@", ""));
            EngineSettings limits = settings;
            var defaults = new ResolvedRequest.Defaults(limits.waitTime(), limits.leaseTime());
            BackendRegistry drivers = new BackendRegistry(
                    new TreeMap<>(offers),
                    backend -> new BackendDriver(backend, timers, defaults, limits.maxWaiters(), owners, observers),
                    limits.shutdownGrace());
            given.forEach(drivers::named);
            return new EngineParts(
                    drivers,
                    defaultBackend,
                    Map.copyOf(replacements),
                    new ThreadLocks(transactions, limits.interruptOnLoss()),
                    timers);
        }
    }
}

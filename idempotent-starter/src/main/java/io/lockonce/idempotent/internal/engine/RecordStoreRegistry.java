package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.internal.lease.LeaseManager;
import io.lockonce.idempotent.internal.result.ResultFormats;
import io.lockonce.idempotent.internal.step.UnknownOutcomes;
import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.idempotent.internal.store.RecordStoreProvider;
import io.lockonce.idempotent.internal.store.jdbc.JdbcStoreProvider;
import io.lockonce.idempotent.internal.transaction.TransactionPlans;
import io.lockonce.internal.Scheduler;
import io.lockonce.support.SetupException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens each record store when an operation first needs it, and stops and closes all that are open. */
public final class RecordStoreRegistry implements AutoCloseable {

    private static final Logger log = LoggerFactory.getLogger(RecordStoreRegistry.class);

    private static final Duration GRACE = Duration.ofSeconds(30);
    private static final String NO_RECORD = "0".repeat(64);

    private final StoreChoice choice;
    private final JdbcStoreProvider jdbc;
    private final DatabaseStores databases;
    private final String refusedResult;
    private final Map<RecordStoreProvider, OperationStore> stores = new ConcurrentHashMap<>();
    private final List<LeaseManager> opened = new CopyOnWriteArrayList<>();

    /** Not computeIfAbsent: opening a store can create beans, which can need a store. */
    private final Lock opening = new ReentrantLock();

    private volatile boolean starting = true;
    private final String application;
    private volatile boolean needsName;

    /** During start-up, a store that has failed is not tried again for each of its annotations. */
    private final Map<RecordStoreProvider, RuntimeException> failures = new ConcurrentHashMap<>();

    /** Opens nothing yet. */
    public RecordStoreRegistry(
            StoreChoice choice,
            JdbcStoreProvider jdbc,
            TransactionPlans plans,
            ResultFormats results,
            String application) {
        this.application = application;
        this.choice = choice;
        this.jdbc = jdbc;
        databases = new DatabaseStores(jdbc, plans, this::manage);
        refusedResult = results.none("the store refused its result");
    }

    /**
     * Returns the store of an annotated method's operation. Every other use of that operation then gets it too.
     *
     * @param store the annotation's attribute, or null for the default store
     * @throws IllegalArgumentException if there is no such store, or the operation already has another
     * @throws SetupException if the store cannot be used as it is set up
     */
    public OperationStore declare(String operation, @Nullable String store) {
        return open(chosen(() -> choice.declare(operation, store)));
    }

    /** Returns the request's store, and throws as {@link #declare} does. */
    public OperationStore of(IdempotencyRequest.Settings request) {
        return of(request.name(), request.store());
    }

    /** As {@link #of}, for a request that is about to run. Its operation cannot run with another store after that. */
    public OperationStore toRun(IdempotencyRequest.Settings request) {
        // Opened first, so that a store which cannot be used does not count.
        OperationStore store = of(request);
        choice.use(request.name(), choice.of(request.name(), request.store()));
        return store;
    }

    OperationStore of(String operation, @Nullable String store) {
        RecordStoreProvider provider = choice.of(operation, store);
        if (application.isBlank() && !isInMemory(provider)) {
            throw noName();
        }
        if (starting) {
            // The annotations may not all have been read yet. One that names another store must then fail.
            choice.declare(operation, provider.name());
        }
        return open(provider);
    }

    /** Returns the store of operations that name none. */
    public OperationStore defaultStore() {
        return open(chosen(choice::defaultProvider));
    }

    /** Throws a {@link SetupException} if a store that was asked for needs the name that the application lacks. */
    public void requireName() {
        if (needsName && application.isBlank()) {
            throw noName();
        }
    }

    /** Returns the tables that transitions and versions use, whichever store keeps the records. */
    public DatabaseStores databases() {
        return databases;
    }

    /** For each open store by its name, returns what reads from it and throws unless it answers. */
    public Map<String, Runnable> checks() {
        Map<String, Runnable> checks = new TreeMap<>();
        stores.forEach((provider, store) -> checks.put(
                provider.name(),
                () -> store.all().forEach(leases -> leases.store().find(NO_RECORD))));
        return checks;
    }

    /** Returns the unknown outcomes of all open stores. */
    public UnknownOutcomes unknownOutcomes() {
        return new UnknownOutcomes(
                application, () -> opened.stream().map(LeaseManager::store).toList());
    }

    /** Counts the calls that have lost their lease or their record while they ran. */
    public long leasesLost() {
        return opened.stream().mapToLong(LeaseManager::lost).sum();
    }

    /** Counts the calls that had run, and could not be recorded at the first try. */
    public long completionsRetried() {
        return opened.stream().mapToLong(LeaseManager::retried).sum();
    }

    /** Ends start-up, or connects again after a {@link #stop}. */
    public void start() {
        opened.forEach(leases -> leases.store().reconnect());
        starting = false;
        failures.clear();
    }

    /** Waits for leased calls to be recorded, and then closes the connections. */
    public void stop() {
        long start = System.nanoTime();
        while (!opened.stream().allMatch(LeaseManager::isIdle) && System.nanoTime() - start < GRACE.toNanos()) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
        }
        opened.forEach(leases -> leases.store().disconnect());
    }

    @Override
    public void close() {
        opened.forEach(LeaseManager::close);
    }

    private OperationStore open(RecordStoreProvider provider) {
        OperationStore known = stores.get(provider);
        if (known != null) {
            return known;
        }
        opening.lock();
        try {
            OperationStore store = stores.get(provider);
            if (store == null) {
                store = connectOnce(provider);
                stores.put(provider, store);
            }
            return store;
        } finally {
            opening.unlock();
        }
    }

    /** Records in memory end with the JVM, so no later name could hide them. Every other store needs the name. */
    private static boolean isInMemory(RecordStoreProvider provider) {
        return provider.name().equals("local");
    }

    private RecordStoreProvider chosen(Supplier<RecordStoreProvider> choosing) {
        RecordStoreProvider provider = choosing.get();
        if (!isInMemory(provider)) {
            needsName = true;
        }
        return provider;
    }

    /** There is no default: setting the name later would then hide every record, and their calls would run again. */
    private static SetupException noName() {
        return new SetupException(
                "Idempotency records are scoped by spring.application.name, which is not set.",
                "Set it, to a name that all instances share and that will not change.");
    }

    private OperationStore connectOnce(RecordStoreProvider provider) {
        RuntimeException earlier = failures.get(provider);
        if (earlier != null) {
            throw earlier;
        }
        try {
            OperationStore store = connect(provider);
            log.info(
                    "Idempotency records use {}{}, because {}.",
                    provider.name(),
                    provider.address(),
                    choice.reasonFor(provider));
            return store;
        } catch (RuntimeException e) {
            if (starting) {
                failures.put(provider, e);
            }
            throw e;
        }
    }

    private OperationStore connect(RecordStoreProvider provider) {
        RecordStore store;
        try {
            store = provider.open();
        } catch (IllegalArgumentException e) {
            throw new SetupException("The lockonce.idempotent settings cannot work.", String.valueOf(e.getMessage()));
        }
        if (store == null) {
            throw choice.notSetUp(provider);
        }
        return provider.equals(jdbc) ? databases.adopt(store) : new OperationStore(manage(store), null, databases);
    }

    private LeaseManager manage(RecordStore store) {
        LeaseManager leases = new LeaseManager(store, Scheduler.system("lockonce-idempotent"), refusedResult);
        opened.add(leases);
        return leases;
    }
}

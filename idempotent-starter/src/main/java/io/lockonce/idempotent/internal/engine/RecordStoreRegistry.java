package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyRequest.Strategy;
import io.lockonce.idempotent.UnknownOutcome;
import io.lockonce.idempotent.internal.lease.LeaseManager;
import io.lockonce.idempotent.internal.result.ResultFormats;
import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.idempotent.internal.store.RecordStoreProvider;
import io.lockonce.idempotent.internal.store.jdbc.JdbcRecordStore;
import io.lockonce.idempotent.internal.store.jdbc.JdbcStoreProvider;
import io.lockonce.idempotent.internal.transaction.ManagedDatabase;
import io.lockonce.idempotent.internal.transaction.TransactionPlan;
import io.lockonce.idempotent.internal.transaction.TransactionPlans;
import io.lockonce.internal.Scheduler;
import io.lockonce.support.SetupException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;
import org.springframework.util.function.SingletonSupplier;

/** The application's record stores: one, or on JDBC one for each data source that an idempotent method writes to. */
public final class RecordStoreRegistry implements SmartLifecycle, AutoCloseable {

    /** Stops before connection factories (0), and after the lock engine, executors, listeners and the web server. */
    private static final int PHASE = 1023;

    private static final Duration GRACE = Duration.ofSeconds(30);
    private static final String NO_RECORD = "0".repeat(64);

    private final String name;
    private final LeaseManager main;
    private final @Nullable ManagedDatabase mainDatabase;
    private final JdbcStoreProvider jdbc;
    private final TransactionPlans plans;
    private final String refusedResult;

    /** The plan for calls through the template, whose transactions have no name. */
    private final Supplier<TransactionPlan> unnamedPlan;

    /** By the data source of a transaction manager. */
    private final Map<DataSource, LeaseManager> databases = new ConcurrentHashMap<>();

    /** By the target of a routing data source. Leases are renewed on other threads, which have chosen no target. */
    private final Map<DataSource, LeaseManager> targets = new ConcurrentHashMap<>();

    private volatile boolean running;

    /**
     * Opens the main store.
     *
     * @param named the value of {@code lockonce.idempotent.store}, if it is set
     * @throws SetupException if the application does not have that store
     */
    public RecordStoreRegistry(
            @Nullable String named,
            List<RecordStoreProvider> providers,
            JdbcStoreProvider jdbc,
            TransactionPlans plans,
            ResultFormats results) {
        this.jdbc = jdbc;
        this.plans = plans;
        refusedResult = results.none("the store refused its result");
        unnamedPlan = SingletonSupplier.of(() -> plans.implied(jdbc.manager(), null));
        String wanted = Objects.requireNonNullElse(named, "").strip();
        RecordStoreProvider chosen = providers.stream()
                .filter(each ->
                        wanted.isEmpty() ? each.isDefault() : each.name().equalsIgnoreCase(wanted))
                .findFirst()
                .orElseThrow(() -> noStore(wanted, providers));
        RecordStore store = chosen.open();
        if (store == null) {
            throw noStore(wanted, providers);
        }
        name = chosen.name();
        main = leasesOn(store);
        mainDatabase = chosen.equals(jdbc) ? unnamedPlan.get().database() : null;
        if (mainDatabase != null) {
            databases.put(mainDatabase.source(), main);
        }
    }

    /** Returns the main store's name, such as {@code redis}. */
    public String name() {
        return name;
    }

    /**
     * Chooses how calls with these settings are recorded.
     *
     * @param declared the method's own transaction, if it has one
     * @param name what to call a transaction that Lockonce has to open itself
     * @throws IllegalArgumentException if the settings contradict each other
     */
    public Recorder recorder(
            IdempotencyRequest.Settings settings, @Nullable TransactionPlan declared, @Nullable String name) {
        if (settings.onUnknownOutcome() != UnknownOutcome.REJECT
                && !settings.retryFor().isEmpty()) {
            throw new IllegalArgumentException(
                    "retryFor needs onUnknownOutcome = REJECT. Otherwise every failure can" + " be retried.");
        }
        if (!joinsTransactions(settings.strategy(), settings.transactional(), declared != null)) {
            return new LeaseRecorder(this::leases, declared);
        }
        if (settings.onUnknownOutcome() == UnknownOutcome.REJECT) {
            throw new IllegalArgumentException("onUnknownOutcome = REJECT needs transactional = false: a record in the"
                    + " transaction vanishes in a crash, and the call would run again.");
        }
        TransactionPlan plan = declared != null ? declared : impliedPlan(name);
        return new TransactionRecorder(database(plan.database()), plan);
    }

    /**
     * Tells whether records with these settings are written in the transaction.
     *
     * @param declared whether the method has one of its own, which the double-submit guard joins but never opens
     */
    public boolean joinsTransactions(Strategy strategy, boolean transactional, boolean declared) {
        return mainDatabase != null && transactional && (declared || strategy != Strategy.SUBMIT);
    }

    /** Tells whether the calling thread decides which database a record goes to. */
    public boolean isRouted() {
        return mainDatabase != null && mainDatabase.isRouted();
    }

    /** Reads from every store, and throws unless all of them answer. */
    public void check() {
        all().forEach(leases -> leases.store().find(NO_RECORD));
    }

    /** Counts the calls that have lost their lease or their record while they ran. */
    public long leasesLost() {
        return opened().mapToLong(LeaseManager::lost).sum();
    }

    /** Counts the calls that had run, and could not be recorded at the first try. */
    public long completionsRetried() {
        return opened().mapToLong(LeaseManager::retried).sum();
    }

    /** Returns the plan for work that declares no transaction. {@code name} names the one that Lockonce opens. */
    public TransactionPlan impliedPlan(@Nullable String name) {
        return name == null ? unnamedPlan.get() : plans.implied(jdbc.manager(), name);
    }

    /** Returns the store in this database, and opens it on first use. */
    public JdbcRecordStore database(ManagedDatabase of) {
        return (JdbcRecordStore) open(databases, of.source()).store();
    }

    RecordStore main() {
        return main.store();
    }

    /** Returns the managers of all stores that may hold the calling thread's records. */
    List<LeaseManager> all() {
        return mainDatabase == null ? List.of(main) : List.copyOf(databases.values());
    }

    @Override
    public void start() {
        opened().forEach(leases -> leases.store().reconnect());
        running = true;
    }

    /** Waits for leased calls to be recorded, and then closes the connections. */
    @Override
    public void stop() {
        long start = System.nanoTime();
        while (!opened().allMatch(LeaseManager::isIdle) && System.nanoTime() - start < GRACE.toNanos()) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
        }
        opened().forEach(leases -> leases.store().disconnect());
        running = false;
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public int getPhase() {
        return PHASE;
    }

    @Override
    public void close() {
        opened().forEach(LeaseManager::close);
    }

    private LeaseManager leases() {
        return mainDatabase != null && isRouted() ? open(targets, mainDatabase.target()) : main;
    }

    private static SetupException noStore(String wanted, List<RecordStoreProvider> providers) {
        String kind = wanted.isEmpty() ? "" : wanted.toUpperCase(Locale.ROOT) + " ";
        return new SetupException(
                "Lockonce has no " + kind + "store for its records.",
                providers.stream().map(RecordStoreProvider::instructions).collect(Collectors.joining(" ")));
    }

    private Stream<LeaseManager> opened() {
        return Stream.of(List.of(main), databases.values(), targets.values())
                .flatMap(Collection::stream)
                .distinct();
    }

    private LeaseManager open(Map<DataSource, LeaseManager> known, DataSource source) {
        return known.computeIfAbsent(source, first -> leasesOn(jdbc.open(first)));
    }

    private LeaseManager leasesOn(RecordStore store) {
        return new LeaseManager(store, Scheduler.system("lockonce-idempotent"), refusedResult);
    }
}

package io.lockonce.idempotent.engine;

import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.UnknownOutcome;
import io.lockonce.idempotent.store.JdbcRecordStore;
import io.lockonce.idempotent.store.RecordStore;
import io.lockonce.support.SetupException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.context.SmartLifecycle;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.util.function.SingletonSupplier;

/** The application's record stores: one, or on JDBC one for each data source that an idempotent method writes to. */
public final class Stores implements SmartLifecycle, AutoCloseable {

    /** Above connection factories (0), and below executors, listener containers and the web server. */
    private static final int PHASE = 1024;

    private static final Duration GRACE = Duration.ofSeconds(30);
    private static final String NO_RECORD = "0".repeat(64);

    private final Leases main;
    private final boolean onJdbc;
    private final Supplier<PlatformTransactionManager> manager;
    private final Function<DataSource, JdbcRecordStore> factory;
    private final Map<DataSource, Leases> databases = new ConcurrentHashMap<>();
    private final boolean routed;
    private volatile boolean running;

    /**
     * Opens the main store.
     *
     * @param apart a store that takes no part in transactions, or null to keep records in the database
     * @param manager finds the manager for methods that name none, when it is first needed
     */
    public Stores(
            @Nullable RecordStore apart,
            Supplier<PlatformTransactionManager> manager,
            Function<DataSource, JdbcRecordStore> factory) {
        this.manager = SingletonSupplier.of(manager);
        this.factory = factory;
        onJdbc = apart == null;
        main = apart == null ? leasesOf(manager()) : new Leases(apart);
        routed = onJdbc && database(manager()).isRouted();
    }

    /**
     * Returns the data source that the manager's transactions are on.
     *
     * @throws SetupException if it has none
     */
    static DataSource dataSourceOf(PlatformTransactionManager manager) {
        BeanWrapper bean = new BeanWrapperImpl(manager);
        if (bean.isReadableProperty("dataSource") && bean.getPropertyValue("dataSource") instanceof DataSource source) {
            return source;
        }
        throw new SetupException(
                "The transactions of a " + manager.getClass().getName() + " are on no DataSource, so Lockonce's"
                        + " writes could not commit with them.",
                "Use a JDBC or JPA transaction manager, or for keys and tokens set lockonce.idempotent.store=redis.");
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
        if (!joinsTransactions(settings)) {
            if (routed) {
                throw new IllegalArgumentException("transactional = false cannot work on a routing DataSource: the"
                        + " lease would be renewed from another thread, and so in another"
                        + " database. Use Redis as the store.");
            }
            return new LeaseRecorder(main, declared);
        }
        if (settings.onUnknownOutcome() == UnknownOutcome.REJECT) {
            throw new IllegalArgumentException("onUnknownOutcome = REJECT needs transactional = false: a record in the"
                    + " transaction vanishes in a crash, and the call would run again.");
        }
        TransactionPlan plan = declared != null ? declared : TransactionPlan.standard(manager(), name);
        return new TransactionRecorder(database(plan.manager()), plan);
    }

    /** Tells whether records with these settings are written in the transaction. */
    public boolean joinsTransactions(IdempotencyRequest.Settings settings) {
        return onJdbc && settings.transactional();
    }

    /** Reads from every store, and throws unless all of them answer. */
    public void check() {
        all().forEach(store -> store.find(NO_RECORD));
    }

    /** Counts the calls that have lost their lease or their record while they ran. */
    public long leasesLost() {
        return leases().mapToLong(Leases::lost).sum();
    }

    /** Counts the calls that had run, and could not be recorded at the first try. */
    public long completionsRetried() {
        return leases().mapToLong(Leases::retried).sum();
    }

    PlatformTransactionManager manager() {
        return manager.get();
    }

    JdbcRecordStore database(PlatformTransactionManager of) {
        return (JdbcRecordStore) leasesOf(of).store();
    }

    RecordStore main() {
        return main.store();
    }

    List<RecordStore> all() {
        return onJdbc ? leases().map(Leases::store).toList() : List.of(main());
    }

    @Override
    public void start() {
        running = true;
    }

    /** Waits for leased calls to be recorded, while the connections that they need are still open. */
    @Override
    public void stop() {
        long start = System.nanoTime();
        while (!main.isIdle() && System.nanoTime() - start < GRACE.toNanos()) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
        }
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
        leases().forEach(Leases::close);
    }

    private Stream<Leases> leases() {
        return Stream.concat(Stream.of(main), databases.values().stream()).distinct();
    }

    private Leases leasesOf(PlatformTransactionManager of) {
        return databases.computeIfAbsent(dataSourceOf(of), source -> new Leases(factory.apply(source)));
    }
}

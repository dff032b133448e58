package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.internal.lease.LeaseManager;
import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.idempotent.internal.store.jdbc.JdbcRecordStore;
import io.lockonce.idempotent.internal.store.jdbc.JdbcStoreProvider;
import io.lockonce.idempotent.internal.transaction.ManagedDatabase;
import io.lockonce.idempotent.internal.transaction.TransactionPlan;
import io.lockonce.idempotent.internal.transaction.TransactionPlans;
import io.lockonce.support.boot.DatabaseReadiness;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;

/** The JDBC store's table in each database that the application's calls write to. Each is opened on first use. */
public final class DatabaseStores {

    private final JdbcStoreProvider jdbc;
    private final TransactionPlans plans;
    private final Function<RecordStore, LeaseManager> manage;

    /** The plan for calls through the template, whose transactions have no name. */
    private final Supplier<TransactionPlan> unnamedPlan;

    /** By the data source of a transaction manager. */
    private final Map<DataSource, LeaseManager> sources = new ConcurrentHashMap<>();

    /** By the target of a routing data source. Leases are renewed on other threads, which have chosen no target. */
    private final Map<DataSource, LeaseManager> targets = new ConcurrentHashMap<>();

    DatabaseStores(JdbcStoreProvider jdbc, TransactionPlans plans, Function<RecordStore, LeaseManager> manage) {
        this.jdbc = jdbc;
        this.plans = plans;
        this.manage = manage;
        unnamedPlan = SingletonSupplier.of(() -> {
            DatabaseReadiness.requireDefaultRoute(plans.database(jdbc.manager()).source());
            return plans.implied(jdbc.manager(), null);
        });
    }

    /** Returns the plan for work that declares no transaction. {@code name} names the one that Lockonce opens. */
    public TransactionPlan impliedPlan(@Nullable String name) {
        TransactionPlan unnamed = unnamedPlan.get();
        return name == null ? unnamed : plans.implied(jdbc.manager(), name);
    }

    /** Returns the store in this database. */
    public JdbcRecordStore in(ManagedDatabase database) {
        return (JdbcRecordStore) open(sources, database.source()).store();
    }

    /** Takes the store that was opened in the main database, unless that has one already. */
    OperationStore adopt(RecordStore store) {
        ManagedDatabase database = impliedPlan(null).database();
        LeaseManager main = sources.computeIfAbsent(database.source(), first -> manage.apply(store));
        if (!main.store().equals(store)) {
            store.close();
        }
        return new OperationStore(main, database, this);
    }

    List<LeaseManager> ofManagers() {
        return List.copyOf(sources.values());
    }

    LeaseManager ofTarget(DataSource target) {
        return open(targets, target);
    }

    private LeaseManager open(Map<DataSource, LeaseManager> known, DataSource source) {
        return known.computeIfAbsent(source, first -> manage.apply(jdbc.open(first)));
    }
}

package io.lockonce.idempotent.internal.transaction;

import io.lockonce.support.SetupException;
import io.lockonce.support.transaction.TransactionTracker;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** A transaction manager, with the data source that its transactions are on. */
public final class ManagedDatabase {

    private final PlatformTransactionManager manager;
    private final @Nullable DataSource source;
    private final @Nullable DataSourceRouter router;
    private final Map<DataSource, ConnectionPool> pools = new ConcurrentHashMap<>();

    ManagedDatabase(PlatformTransactionManager manager) {
        this.manager = manager;
        source = TransactionTracker.dataSourceOf(manager);
        router = source == null ? null : DataSourceRouter.of(source);
    }

    /**
     * Returns the data source.
     *
     * @throws SetupException if the manager has none
     */
    public DataSource source() {
        if (source == null) {
            throw new SetupException(
                    "The transactions of a " + manager.getClass().getName() + " are on no DataSource, so Lockonce's"
                            + " writes could not commit with them.",
                    "Use a JDBC or JPA transaction manager, or for keys and tokens set"
                            + " lockonce.idempotent.store=redis.");
        }
        return source;
    }

    /** Returns what chooses among several databases, or null if there is only one. */
    @Nullable
    DataSourceRouter router() {
        return router;
    }

    /** Tells whether the calling thread chooses among several databases. */
    public boolean isRouted() {
        return router != null;
    }

    /** Returns the data source that the calling thread is routed to. */
    public DataSource target() {
        return router == null ? source() : router.target();
    }

    PlatformTransactionManager manager() {
        return manager;
    }

    boolean hasSource() {
        return source != null;
    }

    ConnectionPool pool() {
        return pools.computeIfAbsent(target(), ConnectionPool::new);
    }

    /** Tells whether the connection that is bound to the thread is to the database that the thread is routed to. */
    boolean isBoundToTarget() {
        return router == null
                || (TransactionSynchronizationManager.getResource(source()) instanceof ConnectionHolder bound
                        && pool().gave(bound.getConnection()));
    }
}

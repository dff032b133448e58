package io.lockonce.lock.spring.internal.transaction;

import io.lockonce.support.transaction.TransactionTracker;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/** Tells whether the thread's transactions may read from a snapshot that has been taken already. */
final class SnapshotCheck {

    private static final boolean JDBC_PRESENT = ClassUtils.isPresent(
            "org.springframework.jdbc.datasource.ConnectionHolder", SnapshotCheck.class.getClassLoader());

    private static final String DECLARED = "set the transaction's isolation to READ COMMITTED";

    private SnapshotCheck() {}

    /** Returns null if they cannot, or else a phrase that says how to get READ COMMITTED in this application. */
    static @Nullable String cureIfStale() throws SQLException {
        Integer level = TransactionSynchronizationManager.getCurrentTransactionIsolationLevel();
        boolean declared = level != null && level >= TransactionDefinition.ISOLATION_REPEATABLE_READ;
        if (!JDBC_PRESENT) {
            return declared ? DECLARED : null;
        }
        boolean explained = !declared;
        for (Bound bound : Bound.all()) {
            // Only the connection knows the level that the database or the pool has set.
            Connection connection = bound.connection();
            if (!connection.getAutoCommit()
                    && connection.getTransactionIsolation() >= Connection.TRANSACTION_REPEATABLE_READ) {
                if (!UntouchedTransaction.isOn(connection)) {
                    return declared ? DECLARED : IsolationSetting.of(bound.source(), connection);
                }
                explained = true;
            }
        }
        // A declared level that no connection shows belongs to a resource that cannot be asked.
        return explained && (!declared || TransactionTracker.active().size() == 1) ? null : DECLARED;
    }

    /** A connection of the thread's. Its source is null in a transaction of dynamic-datasource. */
    private record Bound(@Nullable Object source, Connection connection) {

        static List<Bound> all() {
            List<Bound> all = new ArrayList<>();
            TransactionTracker.dynamicConnections().forEach(connection -> all.add(new Bound(null, connection)));
            TransactionSynchronizationManager.getResourceMap().forEach((source, resource) -> {
                if (resource instanceof ConnectionHolder holder && holder.getConnectionHandle() != null) {
                    all.add(new Bound(source, holder.getConnection()));
                }
            });
            return all;
        }
    }
}

package io.lockonce.lock.spring.internal.transaction;

import io.lockonce.jdbc.OtherTransactions;
import io.lockonce.support.orm.OrmSessions;
import io.lockonce.support.transaction.TrackedTransaction;
import io.lockonce.support.transaction.TransactionTracker;
import java.sql.Connection;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.transaction.support.TransactionSynchronization;

/** Lets a fence guard dynamic-datasource's transactions. It is public only so that {@code ServiceLoader} finds it. */
public final class FenceTransactions implements OtherTransactions {

    /** Creates the service, which has no state. */
    public FenceTransactions() {}

    @Override
    public boolean covers(DataSource source) {
        if (TransactionTracker.dynamic() == null) {
            return false;
        }
        Connection connection = DataSourceUtils.getConnection(source);
        try {
            return TransactionTracker.dynamicConnections().contains(connection);
        } finally {
            DataSourceUtils.releaseConnection(connection, source);
        }
    }

    @Override
    public void register(TransactionSynchronization participant) {
        TrackedTransaction dynamic = TransactionTracker.dynamic();
        if (dynamic != null) {
            dynamic.register(participant);
        }
    }

    @Override
    public void markJpaRollbackOnly() {
        OrmSessions.markRollbackOnly();
    }
}

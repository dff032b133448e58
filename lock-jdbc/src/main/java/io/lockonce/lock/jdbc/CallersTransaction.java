package io.lockonce.lock.jdbc;

import javax.sql.DataSource;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The Spring transaction that this thread has open on a data source. */
final class CallersTransaction {

    private final ConnectionHolder holder;

    private CallersTransaction(ConnectionHolder holder) {
        this.holder = holder;
    }

    /** Throws an {@link IllegalStateException} if there is none. */
    static CallersTransaction on(DataSource source) {
        // A transaction elsewhere also binds a connection that is used during it, but never commits that. Such a one
        // is marked as synchronized, which a JPA manager's is not.
        if (TransactionSynchronizationManager.isActualTransactionActive()
                && TransactionSynchronizationManager.isSynchronizationActive()
                && TransactionSynchronizationManager.getResource(source) instanceof ConnectionHolder holder
                && (!holder.isSynchronizedWithTransaction() || new JdbcManager(source).hasTransaction())) {
            return new CallersTransaction(holder);
        }
        throw new IllegalStateException("A fence must be checked inside the transaction that it guards, but this"
                + " thread has no transaction on the fence's DataSource. Call it from a @Transactional method whose"
                + " JDBC or JPA transaction manager uses that DataSource.");
    }

    /** Makes the commit throw this, whatever the caller does with it now. */
    void failCommitWith(RuntimeException failure) {
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void beforeCommit(boolean readOnly) {
                throw failure;
            }

            /** If another manager's transaction was opened inside ours, that is the one which has just ended. */
            @Override
            public void afterCompletion(int status) {
                holder.setRollbackOnly();
            }
        });
    }

    /** Spring tells only a subclass whether a bound connection is in a transaction. */
    private static final class JdbcManager extends DataSourceTransactionManager {

        private static final long serialVersionUID = 1;

        JdbcManager(DataSource source) {
            super(source);
        }

        boolean hasTransaction() {
            return isExistingTransaction(doGetTransaction());
        }
    }
}

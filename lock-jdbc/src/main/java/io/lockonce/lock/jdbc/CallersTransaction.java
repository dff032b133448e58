package io.lockonce.lock.jdbc;

import io.lockonce.jdbc.OtherTransactions;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ServiceLoader;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.TransactionException;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * The transaction that this thread has open on a data source.
 *
 * @param holder null unless Spring has a transaction on the data source
 */
record CallersTransaction(@Nullable ConnectionHolder holder, boolean unmanaged) {

    private static final Logger log = LoggerFactory.getLogger(CallersTransaction.class);

    private static final OtherTransactions OTHERS = ServiceLoader.load(
                    OtherTransactions.class, Fence.class.getClassLoader())
            .findFirst()
            .orElse(new OtherTransactions() {});

    /** Throws an {@link IllegalStateException} if there is none. Any other transaction of the thread then fails too. */
    static CallersTransaction on(DataSource source) {
        // A transaction on another resource also binds a connection of this data source, but never commits it. Such a
        // connection is marked as synchronized. The connection of a JPA transaction is not.
        if (isInSpringTransaction()
                && TransactionSynchronizationManager.getResource(source) instanceof ConnectionHolder holder
                && (!holder.isSynchronizedWithTransaction() || new JdbcManager(source).hasTransaction())) {
            return new CallersTransaction(holder, OTHERS.covers(source));
        }
        CallersTransaction other = new CallersTransaction(null, true);
        if (OTHERS.covers(source)) {
            return other;
        }
        IllegalStateException refusal = new IllegalStateException(
                "A fence must be checked inside the transaction that it guards, but this thread has no transaction on"
                        + " the fence's DataSource. Call it from a @Transactional method whose JDBC or JPA transaction"
                        + " manager uses that DataSource.");
        other.failCommitWith(refusal);
        throw refusal;
    }

    /** Makes the commit throw this exception, even if the caller catches it now. */
    void failCommitWith(RuntimeException failure) {
        register(new TransactionSynchronization() {
            @Override
            public void beforeCommit(boolean readOnly) {
                // After a TransactionException, Spring would take the rollback as done, and its clean-up would commit.
                throw failure instanceof TransactionException ? new IllegalStateException(failure) : failure;
            }

            /** Spring does not call {@link #beforeCommit} if the check was made in such a callback itself. */
            @Override
            public void beforeCompletion() {
                discardWrites();
                if (holder != null && !holder.isSynchronizedWithTransaction()) {
                    OTHERS.markJpaRollbackOnly();
                }
            }

            /** If the check was made after the commit, Spring's clean-up would commit what has followed it. */
            @Override
            public void afterCompletion(int status) {
                if (status == STATUS_COMMITTED) {
                    discardWrites();
                }
            }
        });
    }

    /** Runs a check again before the commit, if a rollback to a savepoint may have undone it. */
    void repeatIfUndone(Runnable check) {
        register(new TransactionSynchronization() {
            private boolean undone;

            @Override
            public void savepointRollback(Object savepoint) {
                undone = true;
            }

            @Override
            public void beforeCommit(boolean readOnly) {
                if (undone) {
                    check.run();
                }
            }
        });
    }

    /** Rolls back, and marks the transaction rollback-only in case only an inner one of another manager is ending. */
    private void discardWrites() {
        if (holder == null) {
            return;
        }
        holder.setRollbackOnly();
        try {
            Connection connection = holder.getConnection();
            if (!connection.getAutoCommit()) {
                connection.rollback();
            }
        } catch (SQLException e) {
            log.debug("A transaction that the fence has refused could not be rolled back", e);
        }
    }

    private void register(TransactionSynchronization participant) {
        if (isInSpringTransaction()) {
            TransactionSynchronizationManager.registerSynchronization(participant);
        }
        if (unmanaged) {
            OTHERS.register(participant);
        }
    }

    private static boolean isInSpringTransaction() {
        return TransactionSynchronizationManager.isActualTransactionActive()
                && TransactionSynchronizationManager.isSynchronizationActive();
    }

    /** Gives access to Spring's protected check of whether a bound connection is in a transaction. */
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

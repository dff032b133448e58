package io.lockonce.idempotent.internal.store.jdbc;

import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.jdbc.Sql;
import io.lockonce.jdbc.SqlError;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.jdbc.datasource.DataSourceUtils;

/** Works on the connection that Spring has bound to the thread, and names the failures. */
public final class JdbcAccess {
    private JdbcAccess() {}

    /** Works on the transaction's connection, or else on one from the pool. */
    public static <T> T use(DataSource dataSource, Sql.Work<T> work) {
        Connection connection = null;
        try {
            connection = DataSourceUtils.doGetConnection(dataSource);
            return work.on(connection);
        } catch (SQLException e) {
            throw failure(e);
        } finally {
            DataSourceUtils.releaseConnection(connection, dataSource);
        }
    }

    /** Works on the transaction's connection, or fails if it has none. */
    public static <T> T inTransaction(DataSource dataSource, Sql.Work<T> work) {
        return use(dataSource, connection -> {
            if (connection.getAutoCommit()) {
                throw new IllegalStateException("The transaction manager does not share its JDBC connection, so"
                        + " Lockonce's writes would not commit with the work. Give the manager its DataSource.");
            }
            return work.on(connection);
        });
    }

    /** Returns what to throw: a retryable exception if the database ended the transaction, or else a store failure. */
    static RuntimeException failure(SQLException e) {
        if (SqlError.TRANSACTION_ABORTED.matches(e)) {
            return new AbortedTransactionException(e);
        }
        String message = "The idempotency store in the database failed: " + e.getMessage();
        return SqlError.ROLLED_BACK.matches(e) || SqlError.NEWER_THAN_SNAPSHOT.matches(e)
                ? new ConcurrencyFailureException(message, e)
                : new IdempotencyStoreException(message, e);
    }
}

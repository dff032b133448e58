package io.lockonce.jdbc;

import io.lockonce.internal.Daemons;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.SmartDataSource;

/**
 * Checks that a table of Lockonce's exists, and creates it if the mode allows that.
 *
 * @param probe a query that fails unless the table exists
 */
public record Schema(Ddl ddl, TableSetup setup, Sql.Work<?> probe) {

    /** An index is named after its table, with this at the end. No other name that is made so is longer. */
    static final String INDEX_SUFFIX = "_expiry";

    /**
     * Returns once the table exists. The connection must not be in a transaction.
     *
     * @throws IllegalArgumentException if the table is missing or cannot be read
     * @throws SQLException if the database is down
     */
    public void require(Connection connection) throws SQLException {
        connection.setAutoCommit(true);
        try {
            probe.on(connection);
        } catch (SQLException failure) {
            if (!SqlError.NO_SUCH_TABLE.matches(failure)) {
                throw TableProblems.refusal(setup.name(), connection, failure);
            } else if (!setup.mode().appliesTo(connection.getMetaData().getURL())) {
                throw new IllegalArgumentException(TableProblems.missing(ddl, setup, connection), failure);
            }
            create(connection);
        }
    }

    /**
     * Returns once the table exists, and leaves the transaction as it was. A missing table is created on a second
     * connection, because DDL would commit the transaction or be rolled back with it.
     *
     * @param timeout how long to wait for the table to be created
     * @throws IllegalStateException if the table is missing or cannot be read
     */
    public void requireDuring(Connection transaction, DataSource source, Duration timeout) throws SQLException {
        SQLException missing = probeDuring(transaction);
        if (missing == null) {
            return;
        } else if (!SqlError.NO_SUCH_TABLE.matches(missing)) {
            throw new IllegalStateException(
                    TableProblems.refusal(setup.name(), transaction, missing).getMessage(), missing);
        } else if (!setup.mode().appliesTo(transaction.getMetaData().getURL())) {
            throw new IllegalStateException(TableProblems.missing(ddl, setup, transaction), missing);
        } else if (source instanceof SmartDataSource smart
                && !smart.shouldClose(DataSourceUtils.getTargetConnection(transaction))) {
            throw notCreated("the DataSource has only one connection", transaction, missing);
        }
        // On this thread, a DataSource proxy would return the transaction's connection, and a full pool would block.
        FutureTask<Boolean> creation = new FutureTask<>(() -> createBeside(source));
        Daemons.named("lockonce-schema").newThread(creation).start();
        try {
            creation.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof IllegalArgumentException explained
                    ? new IllegalStateException(explained.getMessage(), explained)
                    : notCreated(String.valueOf(e.getCause()), transaction, e);
        } catch (TimeoutException e) {
            throw notCreated("that needs a second connection, and none was free in time", transaction, e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw notCreated("the thread was interrupted", transaction, e);
        }
    }

    /** The script can fail when several instances start together, so only a second probe decides. */
    private void create(Connection connection) throws SQLException {
        SQLException first = null;
        for (String sql : ddl.withName(setup.name(), connection).split(";", 0)) {
            try (Statement statement = connection.createStatement()) {
                statement.execute(sql.strip());
            } catch (SQLException e) {
                first = first == null ? e : first;
            }
        }
        try {
            probe.on(connection);
        } catch (SQLException failure) {
            if (first == null || !SqlError.NO_SUCH_TABLE.matches(failure)) {
                throw TableProblems.refusal(setup.name(), connection, failure);
            } else if (SqlError.READ_ONLY.matches(first) || SqlError.UNAVAILABLE.matches(first)) {
                throw TableProblems.refusal(setup.name(), connection, first);
            }
            throw new IllegalArgumentException(
                    TableProblems.notCreated(ddl, setup, connection, String.valueOf(first.getMessage())), first);
        }
    }

    private boolean createBeside(DataSource source) throws SQLException {
        DataSource pool = source instanceof LazyConnectionDataSourceProxy lazy ? lazy.getTargetDataSource() : null;
        try (SideConnections side = SideConnections.beside(pool != null ? pool : source)) {
            return side.use(connection -> {
                require(connection);
                return true;
            });
        }
    }

    /** PostgreSQL ends a transaction in which a statement has failed, unless it goes back to a savepoint. */
    private @Nullable SQLException probeDuring(Connection transaction) throws SQLException {
        Savepoint before = transaction.setSavepoint();
        SQLException failure = null;
        try {
            probe.on(transaction);
        } catch (SQLException e) {
            if (!SqlError.NO_ACCESS_TO_TABLE.matches(e) && !SqlError.NO_SUCH_TABLE.matches(e)) {
                throw e;
            }
            transaction.rollback(before);
            failure = e;
        }
        transaction.releaseSavepoint(before);
        return failure;
    }

    private IllegalStateException notCreated(String reason, Connection connection, Exception cause)
            throws SQLException {
        return new IllegalStateException(TableProblems.notCreated(ddl, setup, connection, reason), cause);
    }
}

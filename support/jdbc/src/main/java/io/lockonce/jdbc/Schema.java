package io.lockonce.jdbc;

import io.lockonce.internal.Daemons;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.SmartDataSource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/**
 * Checks that a table of Lockonce's exists, and creates it if the mode allows that.
 *
 * @param ddl the class path of the script that creates the table
 * @param properties the prefix of the {@code initialize-schema} property, for the message
 * @param probe a query that fails unless the table exists
 */
public record Schema(String ddl, SchemaMode mode, String properties, Sql.Work<?> probe) {

    /**
     * Returns once the table exists. The connection must not be in a transaction.
     *
     * @throws IllegalArgumentException if the table is missing or cannot be read
     */
    public void require(Connection connection) throws SQLException {
        connection.setAutoCommit(true);
        try {
            probe.on(connection);
        } catch (SQLException missing) {
            if (!mode.appliesTo(connection.getMetaData().getURL())) {
                throw new IllegalArgumentException(describe(missing), missing);
            }
            // The script can fail when several instances start together, so only the second probe decides.
            ResourceDatabasePopulator populator = new ResourceDatabasePopulator(new ClassPathResource(ddl));
            populator.setContinueOnError(true);
            populator.populate(connection);
            new Schema(ddl, SchemaMode.NEVER, properties, probe).require(connection);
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
        }
        boolean onlyConnection = source instanceof SmartDataSource smart
                && !smart.shouldClose(DataSourceUtils.getTargetConnection(transaction));
        if (onlyConnection || !mode.appliesTo(transaction.getMetaData().getURL())) {
            throw new IllegalStateException(describe(missing), missing);
        }
        // On this thread, a DataSource proxy would return the transaction's connection, and a full pool would block.
        FutureTask<Boolean> creation = new FutureTask<>(() -> create(source));
        Daemons.named("lockonce-schema").newThread(creation).start();
        try {
            creation.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException e) {
            throw notCreated(String.valueOf(e.getCause()), e);
        } catch (TimeoutException e) {
            throw notCreated("that needs a second connection, and none was free in time", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw notCreated("the thread was interrupted", e);
        }
    }

    private boolean create(DataSource source) throws SQLException {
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
            if (!SqlError.NO_ACCESS_TO_TABLE.matches(e)) {
                throw e;
            }
            transaction.rollback(before);
            failure = e;
        }
        transaction.releaseSavepoint(before);
        return failure;
    }

    private String describe(SQLException missing) {
        return "Lockonce cannot read its table (" + missing.getMessage() + "). Create it with the DDL at classpath:"
                + ddl + ", or set " + properties + ".initialize-schema=always.";
    }

    private IllegalStateException notCreated(String reason, Exception cause) {
        return new IllegalStateException(
                "Lockonce could not create its table: " + reason + ". Create it with the DDL at classpath:" + ddl + ".",
                cause);
    }
}

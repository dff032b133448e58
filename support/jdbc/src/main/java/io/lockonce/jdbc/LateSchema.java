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

/**
 * A table that is first looked for while a transaction is open. Looking needs no second connection. Creating does,
 * since DDL would commit the transaction or be rolled back with it.
 *
 * @param properties the prefix of the {@code initialize-schema} property, for the message
 * @param patience how long to wait for the table to be created
 */
public record LateSchema(DataSource source, SchemaMode mode, String properties, Duration patience) {

    /**
     * Returns once the table is there, and leaves the transaction as it was.
     *
     * @throws IllegalStateException if the table is missing or cannot be read
     */
    public void require(Connection transaction, ClassPathResource ddl, Sql.Work<?> probe) throws SQLException {
        SQLException missing = failureOf(probe, transaction);
        if (missing == null) {
            return;
        }
        boolean onlyConnection = source instanceof SmartDataSource smart
                && !smart.shouldClose(DataSourceUtils.getTargetConnection(transaction));
        if (onlyConnection || !mode.appliesTo(transaction.getMetaData().getURL())) {
            throw new IllegalStateException(Schemas.advice(missing, ddl, properties), missing);
        }
        // On another thread, which no proxy hands the transaction's connection, and which may wait for a full pool.
        FutureTask<Boolean> creation = new FutureTask<>(() -> create(ddl, probe));
        Daemons.named("lockonce-schema").newThread(creation).start();
        try {
            creation.get(patience.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException e) {
            throw notCreated(ddl, String.valueOf(e.getCause()), e);
        } catch (TimeoutException e) {
            throw notCreated(ddl, "that needs a second connection, and none was free in time", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw notCreated(ddl, "the thread was interrupted", e);
        }
    }

    private boolean create(ClassPathResource ddl, Sql.Work<?> probe) throws SQLException {
        DataSource pool = source instanceof LazyConnectionDataSourceProxy lazy ? lazy.getTargetDataSource() : null;
        try (SideConnections side = SideConnections.beside(pool != null ? pool : source)) {
            return side.use(connection -> {
                Schemas.require(connection, ddl, mode, properties, probe);
                return true;
            });
        }
    }

    /** PostgreSQL ends a transaction in which a statement has failed, unless it goes back to a savepoint. */
    private static @Nullable SQLException failureOf(Sql.Work<?> probe, Connection transaction) throws SQLException {
        Savepoint before = transaction.setSavepoint();
        SQLException failure = null;
        try {
            probe.on(transaction);
        } catch (SQLException e) {
            if (!String.valueOf(e.getSQLState()).startsWith("42")) {
                throw e;
            }
            transaction.rollback(before);
            failure = e;
        }
        transaction.releaseSavepoint(before);
        return failure;
    }

    private static IllegalStateException notCreated(ClassPathResource ddl, String reason, Exception cause) {
        return new IllegalStateException(
                "Lockonce could not create its table: " + reason + ". Create it with the DDL at classpath:"
                        + ddl.getPath() + ".",
                cause);
    }
}

package io.lockonce.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;
import javax.sql.DataSource;
import org.springframework.util.ClassUtils;

/**
 * Connections that are outside any transaction. With Hikari they come from a small copy of the application's pool, so
 * that a lease can be renewed while that pool is exhausted. Otherwise they come from the application's data source.
 */
public final class SideConnections implements AutoCloseable {

    static final int TIMEOUT_MILLIS = 5_000;
    private static final boolean HIKARI =
            ClassUtils.isPresent("com.zaxxer.hikari.HikariDataSource", SideConnections.class.getClassLoader());

    private final ConnectionSource source;

    private SideConnections(ConnectionSource source) {
        this.source = source;
    }

    /** Returns connections to the same database, with the same settings. None is opened yet. */
    public static SideConnections beside(DataSource application) {
        return copyOr(application, application::getConnection);
    }

    /** As {@link #beside}, but without Hikari it takes this many connections at the first use, and keeps them. */
    public static SideConnections reservedFrom(DataSource application, int count) {
        return copyOr(application, new KeptConnections(application, count));
    }

    private static SideConnections copyOr(DataSource application, ConnectionSource otherwise) {
        return new SideConnections(Objects.requireNonNullElse(HIKARI ? HikariCopy.of(application) : null, otherwise));
    }

    /** Runs the work on a connection in auto-commit mode, with a network timeout. */
    public <T> T use(Sql.Work<T> work) throws SQLException {
        Connection connection = source.take();
        boolean failed = false;
        try {
            return configured(connection, work);
        } catch (SQLException e) {
            failed = true;
            throw e;
        } finally {
            source.giveBack(connection, failed);
        }
    }

    private static <T> T configured(Connection connection, Sql.Work<T> work) throws SQLException {
        boolean autoCommit = connection.getAutoCommit();
        int timeout = connection.getNetworkTimeout();
        connection.setAutoCommit(true);
        connection.setNetworkTimeout(Runnable::run, TIMEOUT_MILLIS);
        try {
            return work.on(connection);
        } finally {
            if (!connection.isClosed()) {
                connection.setNetworkTimeout(Runnable::run, timeout);
                connection.setAutoCommit(autoCommit);
            }
        }
    }

    @Override
    public void close() {
        source.close();
    }
}

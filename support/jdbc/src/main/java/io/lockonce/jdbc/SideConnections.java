package io.lockonce.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * Connections that are outside any transaction. They come from a small twin of the application's Hikari pool, so that a
 * lease can be renewed while every connection of that pool is taken. Any other data source lends its own.
 */
public final class SideConnections implements AutoCloseable {

    private static final int TIMEOUT_MILLIS = 5_000;
    private static final boolean HIKARI =
            ClassUtils.isPresent("com.zaxxer.hikari.HikariDataSource", SideConnections.class.getClassLoader());

    private final ConnectionSource source;

    private SideConnections(ConnectionSource source) {
        this.source = source;
    }

    /** Returns connections to the same database, with the same settings. None is opened yet. */
    public static SideConnections beside(DataSource application) {
        return twinOr(application, application::getConnection);
    }

    /** As {@link #beside}, but any other data source gives up this many for good, from the first use on. */
    public static SideConnections reservedFrom(DataSource application, int count) {
        return twinOr(application, new KeptConnections(application, count));
    }

    private static SideConnections twinOr(DataSource application, ConnectionSource otherwise) {
        return new SideConnections(Objects.requireNonNullElse(HIKARI ? Twin.of(application) : null, otherwise));
    }

    /** Runs the work on a connection that commits each statement, and that gives up on a silent server. */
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

    private record Twin(HikariDataSource pool) implements ConnectionSource {

        /** Wrappers are not opened: one that routes by tenant would hand over whichever pool is current. */
        static @Nullable ConnectionSource of(DataSource application) {
            if (!(application instanceof HikariDataSource pool)) {
                return null;
            }
            HikariDataSource twin = new HikariDataSource();
            pool.copyStateTo(twin);
            twin.setPoolName("lockonce");
            twin.setMaximumPoolSize(4);
            twin.setMinimumIdle(0);
            twin.setConnectionTimeout(TIMEOUT_MILLIS);
            twin.setAutoCommit(true);
            twin.setTransactionIsolation("TRANSACTION_READ_COMMITTED");
            twin.setRegisterMbeans(false);
            twin.setMetricsTrackerFactory(null);
            twin.setMetricRegistry(null);
            twin.setHealthCheckRegistry(null);
            return new Twin(twin);
        }

        @Override
        public Connection take() throws SQLException {
            return pool.getConnection();
        }

        @Override
        public void giveBack(Connection connection, boolean failed) throws SQLException {
            if (failed) {
                pool.evictConnection(connection);
            }
            connection.close();
        }

        @Override
        public void close() {
            pool.close();
        }
    }
}

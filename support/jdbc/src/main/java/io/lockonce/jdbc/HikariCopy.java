package io.lockonce.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.Credentials;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** A small pool with the settings of the application's. It follows that pool's credentials and its URL. */
final class HikariCopy implements ConnectionSource {

    private final HikariDataSource application;
    private final Map<Connection, Pool> lent = new ConcurrentHashMap<>();
    private Pool current;

    private HikariCopy(HikariDataSource application) {
        this.application = application;
        current = new Pool(application);
    }

    /** Does not unwrap: a data source that routes by tenant would return the pool of the current tenant. */
    static @Nullable ConnectionSource of(DataSource application) {
        return application instanceof HikariDataSource pool ? new HikariCopy(pool) : null;
    }

    @Override
    public Connection take() throws SQLException {
        Pool pool = upToDate();
        Connection connection = pool.getConnection();
        lent.put(connection, pool);
        return connection;
    }

    @Override
    public void giveBack(Connection connection, boolean failed) throws SQLException {
        Pool pool = lent.remove(connection);
        if (failed && pool != null) {
            pool.evictConnection(connection);
        }
        connection.close();
    }

    @Override
    public synchronized void close() {
        current.close();
    }

    /** A running pool keeps its URL, but a proxy such as Spring Cloud's refresh scope can replace the pool. */
    private Pool upToDate() {
        String url = application.getJdbcUrl();
        Pool old;
        Pool fresh;
        synchronized (this) {
            old = current;
            if (old.isClosed() || Objects.equals(url, old.getJdbcUrl())) {
                return old;
            }
            fresh = new Pool(application);
            current = fresh;
        }
        old.close();
        return fresh;
    }

    /** Hikari asks its own getters for the credentials of each new connection. */
    private static final class Pool extends HikariDataSource {

        private final HikariDataSource application;

        Pool(HikariDataSource application) {
            this.application = application;
            application.copyStateTo(this);
            setPoolName("lockonce");
            setMaximumPoolSize(4);
            setMinimumIdle(0);
            setConnectionTimeout(SideConnections.TIMEOUT_MILLIS);
            setAutoCommit(true);
            // On PostgreSQL that would change the session, which PgBouncer then gives to the application.
            String url = getJdbcUrl();
            setTransactionIsolation(url == null || url.contains(":postgresql:") ? null : "TRANSACTION_READ_COMMITTED");
            setRegisterMbeans(false);
            setMetricsTrackerFactory(null);
            setMetricRegistry(null);
            setHealthCheckRegistry(null);
        }

        @Override
        public Credentials getCredentials() {
            return application.getCredentials();
        }

        @Override
        public String getUsername() {
            return application.getUsername();
        }

        @Override
        public String getPassword() {
            return application.getPassword();
        }
    }
}

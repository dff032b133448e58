package io.lockonce.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A few of a pool's connections, taken at first use and kept, so that the application cannot use them up. */
final class KeptConnections implements ConnectionSource {

    private static final Logger log = LoggerFactory.getLogger(KeptConnections.class);

    private final DataSource pool;
    private final Deque<Connection> idle = new ConcurrentLinkedDeque<>();
    private final AtomicInteger missing;
    private volatile boolean closed;

    KeptConnections(DataSource pool, int count) {
        this.pool = pool;
        missing = new AtomicInteger(count);
    }

    @Override
    public Connection take() throws SQLException {
        for (int i = missing.getAndSet(0); i > 0; i--) {
            try {
                idle.add(borrow());
            } catch (SQLException e) {
                missing.addAndGet(i);
                throw e;
            }
        }
        Connection kept = idle.poll();
        return kept != null ? kept : borrow();
    }

    @Override
    public void giveBack(Connection connection, boolean failed) throws SQLException {
        if (failed) {
            connection.close();
            return;
        }
        idle.add(connection);
        if (closed) {
            close();
        }
    }

    @Override
    public void close() {
        closed = true;
        for (Connection connection = idle.poll(); connection != null; connection = idle.poll()) {
            try {
                connection.close();
            } catch (SQLException e) {
                log.debug("A connection could not be closed", e);
            }
        }
    }

    private Connection borrow() throws SQLException {
        Connection connection = pool.getConnection();
        try {
            // A lazy proxy takes nothing from its pool until it has to.
            connection.getMetaData();
            return connection;
        } catch (SQLException e) {
            connection.close();
            throw e;
        }
    }
}

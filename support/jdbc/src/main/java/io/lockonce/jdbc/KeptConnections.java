package io.lockonce.jdbc;

import io.lockonce.internal.BackgroundLogger;
import io.lockonce.internal.Daemons;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.slf4j.Logger;

/** A few of a pool's connections, taken at first use and kept, so that the application cannot use them up. */
final class KeptConnections implements ConnectionSource {

    private static final Logger log = BackgroundLogger.of(KeptConnections.class);

    private final DataSource pool;
    private final Deque<Connection> idle = new ConcurrentLinkedDeque<>();
    private final AtomicInteger missing;
    private final AtomicBoolean refilling = new AtomicBoolean();
    private final Executor refiller = Daemons.pool("lockonce-connections", 1);
    private volatile boolean closed;

    KeptConnections(DataSource pool, int count) {
        this.pool = pool;
        missing = new AtomicInteger(count);
    }

    @Override
    public Connection take() throws SQLException {
        Connection kept = idle.poll();
        if (kept == null) {
            kept = borrow();
            missing.decrementAndGet();
        }
        if (missing.get() > 0) {
            refill();
        }
        return kept;
    }

    @Override
    public void giveBack(Connection connection, boolean failed) throws SQLException {
        if (failed) {
            missing.incrementAndGet();
            refill();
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

    /** Refills in the background, so that an exhausted pool does not block callers while idle connections remain. */
    private void refill() {
        if (!refilling.compareAndSet(false, true)) {
            return;
        }
        refiller.execute(() -> {
            try {
                while (!closed && missing.get() > 0) {
                    Connection connection = borrow();
                    missing.decrementAndGet();
                    giveBack(connection, false);
                }
            } catch (SQLException e) {
                log.debug("A connection could not be replaced; the next use tries again", e);
            } finally {
                refilling.set(false);
            }
        });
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

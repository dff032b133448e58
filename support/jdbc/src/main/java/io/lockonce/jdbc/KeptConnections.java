package io.lockonce.jdbc;

import io.lockonce.internal.BackgroundLogger;
import io.lockonce.internal.Daemons;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.slf4j.Logger;

/**
 * A few of a pool's connections, taken at first use and kept, so that the application cannot use them up. An old one is
 * exchanged once the pool has given another, so they follow a change of the pool's user or address.
 */
final class KeptConnections implements ConnectionSource {

    private static final Logger log = BackgroundLogger.of(KeptConnections.class);

    private final DataSource pool;
    private final Deque<Connection> idle = new ConcurrentLinkedDeque<>();
    private final AtomicInteger missing;
    private final AtomicBoolean refilling = new AtomicBoolean();
    private final Executor refiller = Daemons.pool("lockonce-connections", 2);
    private final Duration maxAge;
    private final Map<Connection, Long> borrowedAt = Collections.synchronizedMap(new IdentityHashMap<>());
    private final AtomicBoolean exchanging = new AtomicBoolean();
    private volatile boolean closed;

    KeptConnections(DataSource pool, int count) {
        this(pool, count, Duration.ofSeconds(30));
    }

    KeptConnections(DataSource pool, int count, Duration maxAge) {
        this.pool = pool;
        this.maxAge = maxAge;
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
            discard(connection);
            return;
        }
        idle.add(connection);
        if (closed) {
            close();
        } else if (isOld(connection) && exchanging.compareAndSet(false, true)) {
            refiller.execute(this::exchangeOld);
        }
    }

    @Override
    public void close() {
        closed = true;
        for (Connection connection = idle.poll(); connection != null; connection = idle.poll()) {
            discard(connection);
        }
    }

    /** Borrows before it gives back, or the application could take the connection's place in the pool. */
    private void exchangeOld() {
        try {
            for (Connection old : List.copyOf(idle)) {
                if (!closed && isOld(old)) {
                    Connection fresh = borrow();
                    // Added first, so that a caller never finds none. One that is in use now is exchanged later.
                    idle.add(fresh);
                    Connection spare = idle.remove(old) ? old : idle.pollLast();
                    if (spare == null) {
                        missing.decrementAndGet();
                    } else {
                        discard(spare);
                    }
                }
            }
        } catch (SQLException e) {
            log.debug("An old connection could not be exchanged; the next use tries again", e);
        } finally {
            exchanging.set(false);
            if (closed) {
                close();
            }
        }
    }

    private boolean isOld(Connection connection) {
        Long since = borrowedAt.get(connection);
        return since != null && System.nanoTime() - since >= maxAge.toNanos();
    }

    private void discard(Connection connection) {
        borrowedAt.remove(connection);
        try {
            connection.close();
        } catch (SQLException e) {
            log.debug("A connection could not be closed", e);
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
            borrowedAt.put(connection, System.nanoTime());
            return connection;
        } catch (SQLException e) {
            connection.close();
            throw e;
        }
    }
}

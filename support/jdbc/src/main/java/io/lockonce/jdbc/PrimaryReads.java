package io.lockonce.jdbc;

import io.lockonce.internal.BackgroundLogger;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;

/**
 * Keeps the reads of one table on the primary, behind a proxy or data source that sends plain queries to a replica.
 *
 * <p>Such proxies keep a transaction on the primary once it has written. So a query can be sent there after an update
 * of no rows. That costs several more round trips, and is done only after a read has missed a write.
 */
public final class PrimaryReads {

    private static final Logger log = BackgroundLogger.of(PrimaryReads.class);
    private static final long CHECK_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final TableName table;
    private final String emptyUpdate;
    private volatile boolean split;
    private volatile long nextCheck = System.nanoTime();

    /** Creates it with a table, as SQL, and any column of it. */
    public PrimaryReads(TableName table, String tableSql, String column) {
        this.table = table;
        emptyUpdate = "UPDATE " + tableSql + " SET " + column + " = " + column + " WHERE 1 = 0";
    }

    /** Runs the query on the primary if reads are known to go elsewhere, and otherwise as it is. */
    public <T> T read(Connection connection, Sql.Work<T> query) throws SQLException {
        return split && connection.getAutoCommit() ? onPrimary(connection, query) : query.on(connection);
    }

    /** Runs the query on the primary. The connection must be in auto-commit mode. */
    public <T> T onPrimary(Connection connection, Sql.Work<T> query) throws SQLException {
        connection.setAutoCommit(false);
        try {
            Sql.update(connection, emptyUpdate);
            return query.on(connection);
        } finally {
            if (!connection.isClosed()) {
                connection.rollback();
                connection.setAutoCommit(true);
            }
        }
    }

    /**
     * Finds out where reads go, from a row that the caller has just written and that nobody else changes.
     *
     * @throws StaleReadException if no read shows it
     */
    public void requireVisible(Connection connection, Sql.Work<Boolean> isThere) throws SQLException {
        if (read(connection, isThere)) {
            return;
        } else if (!onPrimary(connection, isThere)) {
            throw new StaleReadException(table);
        }
        split = true;
        log.info("Reads of {} go to a replica. Lockonce now makes them in a transaction, to reach the primary.", table);
    }

    /**
     * Runs a check that calls {@link #requireVisible}, after a read that may have missed a write. A race with another
     * instance looks the same, so a check that passes is not repeated for a second.
     *
     * @return whether it pays to read again
     */
    public boolean recheck(Connection connection, Sql.Work<?> check) throws SQLException {
        boolean known = split;
        if (System.nanoTime() - nextCheck >= 0) {
            check.on(connection);
            nextCheck = System.nanoTime() + CHECK_INTERVAL_NANOS;
        }
        return split && !known;
    }

    /** Reads do not show what has just been written, even in a transaction. */
    public static final class StaleReadException extends SQLException {

        private static final long serialVersionUID = 1;

        private StaleReadException(TableName table) {
            super("A row that Lockonce has just written to " + table + " is not there when it reads, even in a"
                    + " transaction, so reads go to a replica. Have the proxy send all statements on that table to"
                    + " the primary.");
        }
    }
}

package io.lockonce.lock.jdbc;

import io.lockonce.internal.Keys;
import io.lockonce.jdbc.SchemaMode;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockLostException;
import java.time.Duration;
import java.util.Objects;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;

/**
 * Keeps a holder that was paused past its lease from committing after a later holder has. It records the highest
 * fencing token of each key in a table, {@code lockonce_fence} by default, as part of the caller's transaction.
 *
 * <p>It is for exclusive locks, on any backend; but all tokens for one key must come from the same backend. It is safe
 * for use by many threads.
 */
public final class Fence {

    private static final Duration CREATION_TIMEOUT = Duration.ofSeconds(10);

    private final DataSource source;
    private final FenceTable table;

    Fence(DataSource application, JdbcTables tables, Duration creationTimeout) {
        // Transaction managers also unwrap this proxy, and bind the connection to its target.
        source = application instanceof TransactionAwareDataSourceProxy proxy
                ? Objects.requireNonNull(proxy.getTargetDataSource(), "The DataSource proxy has no target.")
                : application;
        table = new FenceTable(source, tables.ofFence(), creationTimeout);
    }

    /**
     * Returns a fence for transactions on this data source, in PostgreSQL, MySQL, MariaDB or H2. It does not touch the
     * database until the first check.
     *
     * @param schema when to create the table if it is missing, which is done on a second connection
     */
    public static Fence using(DataSource application, SchemaMode schema) {
        return using(application, JdbcTables.of(schema));
    }

    /**
     * As {@link #using(DataSource, SchemaMode)}, with a table of your choice.
     *
     * @throws IllegalArgumentException if two tables have one name
     */
    public static Fence using(DataSource application, JdbcTables tables) {
        return new Fence(
                Objects.requireNonNull(application, "The DataSource is null."),
                Objects.requireNonNull(tables, "The tables are null."),
                CREATION_TIMEOUT);
    }

    /**
     * Does {@link #check(String, long)} for each of the lock's keys, in sorted order. Only tokens are compared: a lock
     * that is lost passes until a later holder has checked.
     */
    public void check(LockHandle lock) {
        guard(() -> lock.keys().stream().sorted().forEach(key -> compare(key, lock.fencingTokenOf(key))));
    }

    /**
     * Records the token, unless the key has had a higher one. An equal token passes. Other transactions that check
     * the key then wait until this one ends, so call it before reading what the lock guards.
     *
     * <p>If it throws inside a transaction, for whatever reason, that transaction's commit throws the same.
     *
     * @throws LockLostException if the key has had a higher token
     * @throws IllegalStateException if this thread has no transaction on the data source, or the table is
     *     missing
     * @throws IllegalArgumentException if no lock can have this key, or the token is not positive
     * @throws org.springframework.dao.DataAccessException if the database fails; or if, above READ COMMITTED, it
     *     refuses a row that has changed since the transaction began
     */
    public void check(String key, long token) {
        guard(() -> compare(key, token));
    }

    /**
     * Tries the table on a connection of its own, and leaves no row. It creates the table if the schema mode allows
     * that. The starter calls this at start-up. Do not call it inside a transaction.
     *
     * @throws IllegalArgumentException if the table is missing, or the database refuses a check
     * @throws org.springframework.dao.DataAccessException if the database is down
     */
    public void verify() {
        table.tryOut();
    }

    private void guard(Runnable checks) {
        CallersTransaction transaction = CallersTransaction.on(source);
        try {
            checks.run();
        } catch (RuntimeException e) {
            transaction.failCommitWith(e);
            throw e;
        }
        transaction.repeatIfUndone(checks);
    }

    private void compare(String key, long token) {
        Keys.requireValid("key", key);
        if (token <= 0) {
            throw new IllegalArgumentException("A fencing token is positive, but this one is " + token + ".");
        }
        long highest = table.raise(key, token);
        if (highest > token) {
            throw new LockLostException(
                    key,
                    "The lock " + Keys.quote(key) + " has had a later holder: its token " + token + " is below "
                            + highest + ", the highest in " + table + ".",
                    null);
        }
    }
}

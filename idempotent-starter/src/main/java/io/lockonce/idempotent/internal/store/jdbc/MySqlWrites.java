package io.lockonce.idempotent.internal.store.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockonce.jdbc.Database;
import io.lockonce.jdbc.ServerVersion;
import io.lockonce.jdbc.Sql;
import io.lockonce.jdbc.SqlError;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;

/** Shortens the wait for a row lock: to nothing on MariaDB, and to its minimum of one second on MySQL. */
final class MySqlWrites implements NoWaitWrites {

    private static final int STATEMENT_BYTES = 512;

    private final String table;
    private final boolean mariaDb;
    private final boolean skipsLocked;
    private final boolean timeoutRollsBack;
    private final long maxPacket;
    private final boolean sendsHex;

    MySqlWrites(Database database, String table, Connection connection) throws SQLException {
        this.table = table;
        mariaDb = database == Database.MARIADB;
        ServerVersion version = ServerVersion.of(connection);
        skipsLocked = mariaDb ? version.isAtLeast(10, 6) : version.isAtLeast(8, 0);
        timeoutRollsBack = Sql.query(connection, "SELECT @@innodb_rollback_on_timeout", (row, n) -> row.getBoolean(1))
                .get(0);
        maxPacket = Sql.query(connection, "SELECT @@max_allowed_packet", (row, n) -> row.getLong(1))
                .get(0);
        sendsHex = !connection.getMetaData().getDriverName().contains("MariaDB");
    }

    /** IGNORE also hides values that are too long for their column, but digests and numbers always fit. */
    @Override
    public boolean insert(Connection connection, String id, String tableAndColumns, String row, Object... values)
            throws SQLException {
        return update(connection, id, "INSERT IGNORE INTO " + tableAndColumns + " VALUES (" + row + ")", values);
    }

    @Override
    public boolean update(Connection connection, String id, String sql, Object... values) throws SQLException {
        try {
            return withShortWait(connection, sql, shortened -> Sql.update(connection, shortened, values) == 1);
        } catch (SQLException e) {
            if (!SqlError.LOCK_NOT_AVAILABLE.matches(e)) {
                throw e;
            }
            if (timeoutRollsBack) {
                throw new SQLTransactionRollbackException(
                        "innodb_rollback_on_timeout ended the transaction", "40001", e);
            }
            return false;
        }
    }

    @Override
    public boolean waits() {
        return !mariaDb && skipsLocked;
    }

    @Override
    public boolean skipsLocked() {
        return skipsLocked;
    }

    /** The server answers a larger statement by closing the connection, which would undo the work. */
    @Override
    public boolean fits(String result) {
        long room = maxPacket - STATEMENT_BYTES;
        if (result.length() <= room / 6) {
            return true;
        }
        long bytes = result.getBytes(UTF_8).length;
        return bytes
                        + (sendsHex
                                ? bytes
                                : result.chars()
                                        .filter(c -> "\0'\"\\".indexOf(c) >= 0)
                                        .count())
                <= room;
    }

    @Override
    public boolean isBeingWritten(Connection connection, String id) throws SQLException {
        String query = "SELECT 1 FROM " + table + " WHERE id = ?";
        // MySQL's driver would not take MariaDB's SET STATEMENT for a query. Only the lock matters, not the row.
        Statement read = sql -> Sql.update(connection, sql, id) > 0;
        try {
            // Druid's SQL firewall cannot parse NOWAIT after a shared lock.
            var unused = waits()
                    ? read.run(query + " FOR UPDATE NOWAIT")
                    : withShortWait(connection, query + " LOCK IN SHARE MODE", read);
            return false;
        } catch (SQLException e) {
            if (!SqlError.LOCK_NOT_AVAILABLE.matches(e)) {
                throw e;
            }
            return true;
        }
    }

    private boolean withShortWait(Connection connection, String sql, Statement statement) throws SQLException {
        if (mariaDb) {
            return statement.run("SET STATEMENT innodb_lock_wait_timeout = 0 FOR " + sql);
        }
        Sql.update(connection, "SET @lockonce_wait = @@innodb_lock_wait_timeout, innodb_lock_wait_timeout = 1");
        try {
            return statement.run(sql);
        } finally {
            Sql.update(connection, "SET innodb_lock_wait_timeout = @lockonce_wait");
        }
    }

    private interface Statement {
        boolean run(String sql) throws SQLException;
    }
}

package io.lockonce.idempotent.internal.store.jdbc;

import io.lockonce.jdbc.ServerVersion;
import io.lockonce.jdbc.Sql;
import io.lockonce.jdbc.SqlError;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** Shortens the session's lock timeout for the one statement. H2 undoes only the statement that fails. */
final class H2Writes implements NoWaitWrites {

    private static final List<SqlError> ROW_IS_TAKEN =
            List.of(SqlError.DUPLICATE_KEY, SqlError.LOCK_NOT_AVAILABLE, SqlError.CONCURRENT_UPDATE);

    private final String table;
    private final boolean skipsLocked;

    H2Writes(String table, Connection connection) throws SQLException {
        this.table = table;
        skipsLocked = ServerVersion.of(connection).isAtLeast(2, 2);
    }

    @Override
    public boolean skipsLocked() {
        return skipsLocked;
    }

    @Override
    public boolean insert(Connection connection, String id, String tableAndColumns, String row, Object... values)
            throws SQLException {
        return update(connection, id, "INSERT INTO " + tableAndColumns + " VALUES (" + row + ")", values);
    }

    /** No query sees an uncommitted row, so this tries to write it. */
    @Override
    public boolean isBeingWritten(Connection connection, String id) throws SQLException {
        String columns = " (id, format_version, owner_id, fingerprint, user_digest, expires_at)";
        connection.setAutoCommit(false);
        try {
            return !insert(connection, id, table + columns, "?, 1, '-', '-', '-', 0", id)
                    && !update(connection, id, "UPDATE " + table + " SET expires_at = expires_at WHERE id = ?", id);
        } finally {
            connection.rollback();
        }
    }

    @Override
    public boolean update(Connection connection, String id, String sql, Object... values) throws SQLException {
        Sql.update(connection, "SET @lockonce_wait = LOCK_TIMEOUT(); SET LOCK_TIMEOUT 1");
        try {
            return Sql.update(connection, sql, values) == 1;
        } catch (SQLException e) {
            if (ROW_IS_TAKEN.stream().noneMatch(kind -> kind.matches(e))) {
                throw e;
            }
            return false;
        } finally {
            Sql.update(connection, "SET LOCK_TIMEOUT @lockonce_wait");
        }
    }
}

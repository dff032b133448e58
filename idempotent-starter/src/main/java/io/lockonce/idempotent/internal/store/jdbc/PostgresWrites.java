package io.lockonce.idempotent.internal.store.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockonce.internal.Digests;
import io.lockonce.jdbc.Sql;
import io.lockonce.jdbc.SqlError;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.HexFormat;
import java.util.Optional;
import org.springframework.util.ObjectUtils;

/** Every writer first tries an advisory lock on the id, which lasts as long as its transaction. */
final class PostgresWrites implements NoWaitWrites {

    private static final String ISOLATION = "current_setting('transaction_isolation')";
    private static final String COUNT =
            "CAST(COALESCE(NULLIF(current_setting('lockonce.locks', true), ''), '0') AS INT)";

    /**
     * The whole server has room for only a few thousand advisory locks, so a transaction takes at most 256. After that,
     * a duplicate of one of its calls waits inside the database. Both the locks and their count end with the
     * transaction, so a pooler such as PgBouncer may give the session to somebody else afterwards.
     */
    private static final String TRY_LOCK = "WHEN " + COUNT + " >= 256 THEN true"
            + " WHEN pg_try_advisory_xact_lock(?) THEN set_config('lockonce.locks', CAST(" + COUNT
            + " + 1 AS TEXT), true) <> '' ELSE false";

    /** A query of its own, because Druid's SQL firewall does not allow these functions in a WHERE clause. */
    private static final String GUARD = "WITH guard AS (SELECT CASE " + TRY_LOCK + " END AS free) ";

    /** A statement that commits by itself takes one lock, so it need not count them. */
    private static final String GUARD_ALONE = "WITH guard AS (SELECT pg_try_advisory_xact_lock(?) AS free) ";

    private static final String GUARD_IF_READ_COMMITTED = "WITH guard AS (SELECT CASE WHEN " + ISOLATION
            + " <> 'read committed' THEN NULL " + TRY_LOCK + " END AS free)";

    /** Makes the advisory locks of each table differ. It is 0 for the table that the default settings lead to. */
    private final long tableKey;

    PostgresWrites(String table, Connection connection) throws SQLException {
        // By what the name leads to, so that two ways of naming one table agree.
        tableKey = Sql.query(
                        connection,
                        "SELECT relname, nspname, pg_table_is_visible(c.oid) FROM pg_class c"
                                + " JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.oid = CAST(? AS regclass)",
                        (row, number) -> row.getString(1).equals(RecordTable.DEFAULT_NAME) && row.getBoolean(3)
                                ? 0
                                : first64Bits(Digests.hex(
                                        "SHA-256", (row.getString(2) + "." + row.getString(1)).getBytes(UTF_8))),
                        table)
                .get(0);
    }

    @Override
    public boolean insert(Connection connection, String id, String tableAndColumns, String row, Object... values)
            throws SQLException {
        String insert =
                "INSERT INTO " + tableAndColumns + " SELECT " + row + " FROM guard WHERE free ON CONFLICT DO NOTHING";
        Object[] all = withLockKey(values, id);
        if (connection.getAutoCommit()) {
            return Sql.update(connection, GUARD_ALONE + insert, all) == 1;
        }
        // The insert can fail only above READ COMMITTED, so the usual case needs no savepoint.
        Boolean inserted = Sql.query(
                        connection,
                        GUARD_IF_READ_COMMITTED + ", inserted AS (" + insert + " RETURNING 1)"
                                + " SELECT CASE WHEN free IS NOT NULL THEN EXISTS (SELECT 1 FROM inserted) END"
                                + " FROM guard",
                        (result, number) -> Optional.ofNullable((Boolean) result.getObject(1)),
                        all)
                .get(0)
                .orElse(null);
        return inserted != null ? inserted : recoverably(connection, GUARD + insert, all);
    }

    @Override
    public boolean update(Connection connection, String id, String sql, Object... values) throws SQLException {
        return recoverably(connection, GUARD + sql + " AND (SELECT free FROM guard)", withLockKey(values, id));
    }

    @Override
    public boolean isBeingWritten(Connection connection, String id) throws SQLException {
        return ofWriter(connection, "true", id);
    }

    @Override
    public boolean abort(Connection connection, String id) throws SQLException {
        return ofWriter(connection, "pg_terminate_backend(pid)", id);
    }

    /** Evaluates a condition on the holder of the id's advisory lock, which is false if there is none. */
    private boolean ofWriter(Connection connection, String condition, String id) throws SQLException {
        String sql = "SELECT CASE WHEN d.datname = current_database() THEN " + condition + " ELSE false END"
                + " FROM pg_locks l JOIN pg_stat_database d ON d.datid = l.database"
                + " WHERE locktype = 'advisory' AND granted AND objsubid = 1"
                + " AND (CAST(classid AS BIGINT) << 32 | CAST(objid AS BIGINT)) = ?";
        return Sql.query(connection, sql, (row, number) -> row.getBoolean(1), withLockKey(new Object[0], id))
                .contains(true);
    }

    private static boolean recoverably(Connection connection, String sql, Object[] values) throws SQLException {
        if (connection.getAutoCommit()) {
            return Sql.update(connection, sql, values) == 1;
        }
        Savepoint before = connection.setSavepoint();
        boolean written = false;
        try {
            written = Sql.update(connection, sql, values) == 1;
        } catch (SQLException e) {
            if (!SqlError.SERIALIZATION_FAILURE.matches(e)) {
                throw e;
            }
            connection.rollback(before);
        }
        connection.releaseSavepoint(before);
        return written;
    }

    private Object[] withLockKey(Object[] values, String id) {
        return ObjectUtils.addObjectToArray(values, first64Bits(id) ^ tableKey, 0);
    }

    private static long first64Bits(String digest) {
        return HexFormat.fromHexDigitsToLong(digest, 0, 16);
    }
}

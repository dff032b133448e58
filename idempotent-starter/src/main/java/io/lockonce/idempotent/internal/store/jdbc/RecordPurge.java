package io.lockonce.idempotent.internal.store.jdbc;

import io.lockonce.jdbc.Sql;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One pass that deletes the expired records, in batches by their expiry. Each batch goes on from the last: while a long
 * transaction is open, the index keeps the deleted rows, and a batch that began at its start would read them all again.
 */
final class RecordPurge {

    private static final int BATCH = 500;

    /** Only a pass from the start finds guard rows, and the rows that were locked or not yet committed. */
    private static final int PASSES_PER_START = 10;

    private final String table;
    private final NoWaitWrites writes;
    private final long time;
    private int passesSinceStart;
    private long since;
    private long from;

    private record Expired(String id, long expiry) {}

    /** Takes the table's name as SQL, and the time by which the rows had expired. */
    RecordPurge(String table, NoWaitWrites writes, long time) {
        this.table = table;
        this.writes = writes;
        this.time = time;
    }

    /** Makes this pass go on from where a finished one ended, unless it is time for one from the start. */
    RecordPurge after(@Nullable RecordPurge last) {
        if (last != null && last.passesSinceStart + 1 < PASSES_PER_START) {
            passesSinceStart = last.passesSinceStart + 1;
            since = last.time;
            from = since;
        }
        return this;
    }

    /** Deletes one batch, passing over any rows that are locked, and tells whether there may be more. */
    boolean nextBatch(Connection connection) throws SQLException {
        boolean listed = from >= RecordTable.LISTED;
        long until = listed ? RecordTable.LISTED + time : time;
        if (writes.skipsLocked() ? deleteTogether(connection, until) : deleteOneByOne(connection, until)) {
            return true;
        }
        from = RecordTable.LISTED + since;
        return !listed;
    }

    private boolean deleteTogether(Connection connection, long until) throws SQLException {
        connection.setAutoCommit(false);
        try {
            List<Expired> rows = expired(connection, until, " FOR UPDATE SKIP LOCKED");
            // One by one: given a list, MySQL may scan the table and wait for locks on other rows.
            try (PreparedStatement delete = connection.prepareStatement("DELETE FROM " + table + " WHERE id = ?")) {
                for (Expired row : rows) {
                    delete.setString(1, row.id);
                    delete.addBatch();
                }
                delete.executeBatch();
            }
            connection.commit();
            return goOnAfter(rows);
        } finally {
            connection.rollback();
        }
    }

    /** Each row commits by itself, so that a locked one keeps no other locked while the delete waits for it. */
    private boolean deleteOneByOne(Connection connection, long until) throws SQLException {
        List<Expired> rows = expired(connection, until, "");
        String delete = "DELETE FROM " + table + " WHERE id = ? AND expires_at BETWEEN ? AND ?";
        boolean progress = false;
        for (Expired row : rows) {
            progress |= writes.update(connection, row.id, delete, row.id, from, until);
        }
        return progress && goOnAfter(rows);
    }

    /** Further rows can have the same expiry as the last of a full batch. */
    private boolean goOnAfter(List<Expired> rows) {
        if (rows.size() < BATCH) {
            return false;
        }
        from = rows.get(BATCH - 1).expiry;
        return true;
    }

    private List<Expired> expired(Connection connection, long until, String lock) throws SQLException {
        // With parameters, PostgreSQL soon keeps one plan for all bounds, which reads the whole range and sorts it.
        String sql = "SELECT id, expires_at FROM " + table + " WHERE expires_at BETWEEN " + from + " AND " + until
                + " ORDER BY expires_at LIMIT " + BATCH;
        return Sql.query(connection, sql + lock, (row, number) -> new Expired(row.getString(1), row.getLong(2)));
    }
}

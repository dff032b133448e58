package io.lockonce.lock.jdbc;

import io.lockonce.jdbc.Database;
import io.lockonce.jdbc.DigestList;
import io.lockonce.jdbc.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;

/**
 * Writes the conditions that pick the rows of some keys, so that PostgreSQL goes on using the index for them. The lock
 * table changes much faster than its statistics, and a plan that reads every row lets one crowd slow down all keys.
 */
final class IdConditions {

    /** SQL for the size in bytes of the table that its parameter names. */
    static final String TABLE_SIZE = "(SELECT pg_relation_size(?))";

    private static final long SMALL_BYTES = 32 * 1024;

    /** A text comes round again only after the table has shrunk, and the vacuum that did that dropped its plan. */
    private static final int TEXTS = 32;

    private final Database database;
    private final boolean sortsByBytes;
    private long sizeClass = SMALL_BYTES;
    private volatile String padding = "";

    private IdConditions(Database database, boolean sortsByBytes) {
        this.database = database;
        this.sortsByBytes = sortsByBytes;
    }

    /** A table that was made by hand may have a language's collation. In Danish, "aa" comes after "z". */
    static IdConditions of(Connection connection, Database database, String table) throws SQLException {
        String sql = "SELECT COALESCE((SELECT id FROM " + table + " WHERE 1 = 0), 'Z') < 'a'";
        return new IdConditions(
                database,
                database == Database.POSTGRESQL
                        && Sql.query(connection, sql, (row, i) -> row.getBoolean(1))
                                .get(0));
    }

    /**
     * Returns the whole condition that the column has one of the ids.
     *
     * <p>If one hot key had all the rows when the table was last analyzed, the planner expects any long list to match
     * them all. So that list comes with a range which every id is in. With a bound that it cannot see, the planner
     * expects few rows.
     */
    DigestList among(String column, Collection<String> ids) {
        DigestList list = DigestList.of(database, ids);
        String range =
                sortsByBytes && list.parameters().isEmpty() ? " AND " + column + " BETWEEN '' AND (SELECT 'g')" : "";
        return new DigestList(column + list.sql() + range + padding, list.parameters());
    }

    /**
     * Has the statements planned again if the table has doubled or halved. A short list keeps its plan until autovacuum
     * comes, even one made for an empty table. The driver knows a statement by its text, so another space makes it new.
     */
    synchronized void noteTableSize(long bytes) {
        long seen = Long.highestOneBit(Math.max(SMALL_BYTES, bytes));
        if (seen != sizeClass) {
            sizeClass = seen;
            padding = " ".repeat((padding.length() + 1) % TEXTS);
        }
    }
}

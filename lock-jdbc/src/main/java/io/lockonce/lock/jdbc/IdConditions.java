package io.lockonce.lock.jdbc;

import io.lockonce.internal.BackgroundLogger;
import io.lockonce.jdbc.Database;
import io.lockonce.jdbc.DigestList;
import io.lockonce.jdbc.Sql;
import io.lockonce.jdbc.SqlError;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import org.slf4j.Logger;

/**
 * Writes the conditions that pick the rows of some keys, so that PostgreSQL goes on using the index for them. The lock
 * table changes much faster than its statistics, and a plan that reads every row lets one crowd slow down all keys.
 */
final class IdConditions {

    private static final Logger log = BackgroundLogger.of(IdConditions.class);
    private static final String TABLE_SIZE = "(SELECT pg_relation_size(?))";
    private static final long SMALL_BYTES = 32 * 1024;

    /** A text comes round again only after the table has shrunk, and the vacuum that did that dropped its plan. */
    private static final int TEXTS = 32;

    private final Database database;
    private final String table;
    private final boolean sortsByBytes;
    private final boolean tellsSize;
    private long sizeClass = SMALL_BYTES;
    private volatile String padding = "";

    IdConditions(Connection connection, Database database, String table) throws SQLException {
        this.database = database;
        this.table = table;
        sortsByBytes = database == Database.POSTGRESQL && sortsByBytes(connection, table);
        tellsSize = database == Database.POSTGRESQL && tellsSize(connection, table);
    }

    /** A table that was made by hand may have a language's collation. In Danish, "aa" comes after "z". */
    private static boolean sortsByBytes(Connection connection, String table) throws SQLException {
        String sql = "SELECT COALESCE((SELECT id FROM " + table + " WHERE 1 = 0), 'Z') < 'a'";
        return Sql.query(connection, sql, (row, i) -> row.getBoolean(1)).contains(true);
    }

    private static boolean tellsSize(Connection connection, String table) throws SQLException {
        try {
            return !Sql.query(connection, "SELECT " + TABLE_SIZE, (row, i) -> i, table)
                    .isEmpty();
        } catch (SQLException e) {
            if (SqlError.UNAVAILABLE.matches(e)) {
                throw e;
            }
            log.info(
                    "A sudden crowd may slow locks until autovacuum runs, as the table's size is hidden: {}",
                    e.toString());
            return false;
        }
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
        String range = sortsByBytes && list.parameters().isEmpty()
                ? " AND " + column + " BETWEEN '' AND (SELECT 'g'::text)"
                : "";
        return new DigestList(column + list.sql() + range + padding, list.parameters());
    }

    /** Returns a column for {@link #noteTableSize}. It takes the {@link #sizeParameters}. */
    String sizeColumn() {
        return tellsSize ? TABLE_SIZE : "0";
    }

    List<String> sizeParameters() {
        return tellsSize ? List.of(table) : List.of();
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

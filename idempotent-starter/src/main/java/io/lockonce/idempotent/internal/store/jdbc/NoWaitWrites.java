package io.lockonce.idempotent.internal.store.jdbc;

import io.lockonce.idempotent.IdempotencyException;
import io.lockonce.idempotent.IdempotencyException.Reason;
import io.lockonce.jdbc.Database;
import java.sql.Connection;
import java.sql.SQLException;

/**
 * Writes a row that another transaction may be writing too. A plain statement would wait for that transaction, holding
 * a connection all the while, and on PostgreSQL its failure would end the caller's transaction. These answer false
 * instead, and leave the transaction usable. Where the database has rolled the transaction back, they throw.
 */
interface NoWaitWrites {

    /** Returns the writes for a table that exists, whose name is given as SQL. */
    static NoWaitWrites of(Database database, String table, Connection connection) throws SQLException {
        return switch (database) {
            case POSTGRESQL -> new PostgresWrites(table, connection);
            case MYSQL, MARIADB -> new MySqlWrites(database, table, connection);
            case H2 -> new H2Writes(table, connection);
        };
    }

    /** Inserts the row with this id, unless it exists or is being written. */
    boolean insert(Connection connection, String id, String tableAndColumns, String row, Object... values)
            throws SQLException;

    /** Runs an update of the row with this id, which ends in a WHERE clause, unless the row is being written. */
    boolean update(Connection connection, String id, String sql, Object... values) throws SQLException;

    /** Tells whether another transaction is writing the row. The connection must have written nothing. */
    boolean isBeingWritten(Connection connection, String id) throws SQLException;

    /** Tells whether the server has SKIP LOCKED. MySQL 5.7, MariaDB 10.5 and H2 2.1 do not. */
    default boolean skipsLocked() {
        return true;
    }

    /** Tells whether a write waits for a moment where {@link #isBeingWritten} does not, so that asking pays. */
    default boolean waits() {
        return false;
    }

    /** Ends the connection whose transaction is writing the row, and tells whether there was one. */
    default boolean abort(Connection connection, String id) throws SQLException {
        if (!isBeingWritten(connection, id)) {
            return false;
        }
        throw new IdempotencyException(
                Reason.UNSUPPORTED,
                "Only PostgreSQL shows which transaction has claimed a key. End its connection in"
                        + " the database: on MySQL and MariaDB, find it in information_schema.innodb_trx, and KILL it.",
                null);
    }

    /** Tells whether a statement can carry the result. */
    default boolean fits(String result) {
        return true;
    }
}

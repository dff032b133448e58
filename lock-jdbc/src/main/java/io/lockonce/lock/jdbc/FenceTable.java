package io.lockonce.lock.jdbc;

import io.lockonce.internal.Digests;
import io.lockonce.internal.Keys;
import io.lockonce.jdbc.Database;
import io.lockonce.jdbc.LateSchema;
import io.lockonce.jdbc.Sql;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.springframework.core.io.ClassPathResource;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.core.JdbcTemplate;

/** The SQL of the table behind {@link Fence}. It runs in the caller's transaction, and within its timeout. */
final class FenceTable {

    private static final String INSERT = "INSERT INTO lockonce_fence (id, lock_name, token) VALUES (?, ?, ?)";

    /** InnoDB's errors for a row and for a table, which Spring does not know to be worth a retry. */
    private static final Set<Integer> NEWER_THAN_SNAPSHOT = Set.of(1020, 1412);

    private final Database database;
    private final JdbcTemplate jdbc;

    private FenceTable(Database database, JdbcTemplate jdbc) {
        this.database = database;
        this.jdbc = jdbc;
    }

    static FenceTable open(Connection transaction, LateSchema schema, JdbcTemplate jdbc) throws SQLException {
        Database database = Database.of(transaction);
        schema.require(
                transaction,
                new ClassPathResource("io/lockonce/lock/jdbc/fence-" + database.schemaFile()),
                probed -> Sql.query(
                        probed, "SELECT id, lock_name, token FROM lockonce_fence WHERE 1 = 0", (row, i) -> i));
        return new FenceTable(database, jdbc);
    }

    /** Records the token, and returns the highest that the key has had. Its row stays locked. */
    long raise(String key, long token) {
        try {
            return upsertAndRead(key, token);
        } catch (UncategorizedSQLException e) {
            SQLException cause = e.getSQLException();
            if (cause != null && NEWER_THAN_SNAPSHOT.contains(cause.getErrorCode())) {
                throw new ConcurrencyFailureException(
                        "The fence is newer than this transaction: " + cause.getMessage(), cause);
            }
            throw e;
        }
    }

    private long upsertAndRead(String key, long token) {
        byte[] name = key.getBytes(StandardCharsets.UTF_8);
        String id = Digests.hex("SHA-256", name);
        if (database == Database.H2) {
            upsertInSteps(id, name, token);
        } else {
            String otherwise =
                    database == Database.POSTGRESQL ? " ON CONFLICT (id) DO UPDATE SET" : " ON DUPLICATE KEY UPDATE";
            jdbc.update(INSERT + otherwise + " token = GREATEST(lockonce_fence.token, ?)", id, name, token, token);
        }
        // At REPEATABLE READ a plain read could show the row as it was before a later holder's commit.
        List<Long> highest =
                jdbc.query("SELECT token FROM lockonce_fence WHERE id = ? FOR UPDATE", (row, i) -> row.getLong(1), id);
        if (highest.isEmpty()) {
            throw new ConcurrencyFailureException(
                    "Another transaction has fenced the key " + Keys.quote(key) + " since this one began.");
        }
        return highest.get(0);
    }

    /** H2's MERGE fails if another transaction inserts the row meanwhile. */
    private void upsertInSteps(String id, byte[] name, long token) {
        String update = "UPDATE lockonce_fence SET token = GREATEST(token, ?) WHERE id = ?";
        if (jdbc.update(update, token, id) == 0) {
            try {
                jdbc.update(INSERT, id, name, token);
            } catch (DuplicateKeyException insertedMeanwhile) {
                jdbc.update(update, token, id);
            }
        }
    }
}

package io.lockonce.lock.jdbc;

import io.lockonce.internal.Digests;
import io.lockonce.internal.Keys;
import io.lockonce.jdbc.Database;
import io.lockonce.jdbc.Schema;
import io.lockonce.jdbc.SchemaMode;
import io.lockonce.jdbc.Sql;
import io.lockonce.jdbc.SqlError;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;

/** The SQL of the table behind {@link Fence}. It runs in the caller's transaction, and within its timeout. */
final class FenceTable {

    private static final String INSERT = "INSERT INTO lockonce_fence (id, lock_name, token) VALUES (?, ?, ?)";

    private final DataSource source;
    private final SchemaMode mode;
    private final Duration creationTimeout;
    private final JdbcTemplate jdbc;

    /** Null until the first use has found the table. */
    private volatile @Nullable Database database;

    FenceTable(DataSource source, SchemaMode mode, Duration creationTimeout) {
        this.source = source;
        this.mode = mode;
        this.creationTimeout = creationTimeout;
        jdbc = new JdbcTemplate(source);
    }

    /** Records the token, and returns the highest that the key has had. Its row stays locked. */
    long raise(String key, long token) {
        Database known = database;
        if (known == null) {
            known = Objects.requireNonNull(jdbc.execute((ConnectionCallback<Database>) this::requireTable));
            database = known;
        }
        try {
            return upsertAndRead(known, key, token);
        } catch (UncategorizedSQLException e) {
            SQLException cause = e.getSQLException();
            if (cause != null && SqlError.NEWER_THAN_SNAPSHOT.matches(cause)) {
                // Spring does not know that a retry can succeed.
                throw new ConcurrencyFailureException(
                        "The fence is newer than this transaction: " + cause.getMessage(), cause);
            }
            throw e;
        }
    }

    private Database requireTable(Connection transaction) throws SQLException {
        Database found = Database.of(transaction);
        Sql.Work<?> probe = probed ->
                Sql.query(probed, "SELECT id, lock_name, token FROM lockonce_fence WHERE 1 = 0", (row, i) -> i);
        new Schema("io/lockonce/lock/jdbc/fence-" + found.schemaFile(), mode, "lockonce.lock.jdbc", probe)
                .requireDuring(transaction, source, creationTimeout);
        return found;
    }

    private long upsertAndRead(Database dialect, String key, long token) {
        byte[] name = key.getBytes(StandardCharsets.UTF_8);
        String id = Digests.hex("SHA-256", name);
        if (dialect == Database.H2) {
            upsertInSteps(id, name, token);
        } else {
            String otherwise = dialect.updateOnDuplicate("id", "token = GREATEST(lockonce_fence.token, ?)");
            jdbc.update(INSERT + otherwise, id, name, token, token);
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

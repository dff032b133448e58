package io.lockonce.lock.jdbc;

import io.lockonce.internal.Digests;
import io.lockonce.internal.Keys;
import io.lockonce.jdbc.Database;
import io.lockonce.jdbc.Ddl;
import io.lockonce.jdbc.Schema;
import io.lockonce.jdbc.Sql;
import io.lockonce.jdbc.SqlError;
import io.lockonce.jdbc.TableProblems;
import io.lockonce.jdbc.TableSetup;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** The SQL of the table behind {@link Fence}. It runs in the caller's transaction, and within its timeout. */
final class FenceTable {

    static final String DEFAULT_NAME = "lockonce_fence";

    private final DataSource source;
    private final TableSetup setup;
    private final Duration creationTimeout;
    private final JdbcTemplate jdbc;

    /** Null until the first use has found the table. */
    private volatile @Nullable Found found;

    /** The table's database, and its name as SQL. */
    private record Found(Database database, String table) {

        String insert() {
            return "INSERT INTO " + table + " (id, lock_name, token) VALUES (?, ?, ?)";
        }
    }

    FenceTable(DataSource source, TableSetup setup, Duration creationTimeout) {
        this.source = source;
        this.setup = setup;
        this.creationTimeout = creationTimeout;
        jdbc = new JdbcTemplate(source);
    }

    /** Records the token, and returns the highest that the key has had. Its row stays locked. */
    long raise(String key, long token) {
        Found known = found;
        if (known == null) {
            known = Objects.requireNonNull(jdbc.execute((ConnectionCallback<Found>) this::requireTable));
            found = known;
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

    @Override
    public String toString() {
        return setup.name().toString();
    }

    /** As {@link Fence#verify}. */
    void tryOut() {
        try (Connection connection = source.getConnection()) {
            boolean autoCommit = connection.getAutoCommit();
            Found named = nameIn(connection);
            try {
                schemaOf(named).require(connection);
                raiseAndRollBack(named, connection);
            } finally {
                connection.setAutoCommit(autoCommit);
            }
        } catch (SQLException e) {
            throw new DataAccessResourceFailureException("The database failed: " + e.getMessage(), e);
        }
    }

    private void raiseAndRollBack(Found named, Connection connection) throws SQLException {
        connection.setAutoCommit(false);
        try {
            new FenceTable(new SingleConnectionDataSource(connection, true), setup, creationTimeout)
                    .upsertAndRead(named, "lockonce-trial:" + UUID.randomUUID(), 1);
        } catch (DataAccessException e) {
            throw e.getCause() instanceof SQLException refused
                    ? TableProblems.refusal(setup.name(), connection, refused)
                    : e;
        } finally {
            connection.rollback();
        }
    }

    private Found requireTable(Connection transaction) throws SQLException {
        Found named = nameIn(transaction);
        schemaOf(named).requireDuring(transaction, source, creationTimeout);
        return named;
    }

    private Found nameIn(Connection connection) throws SQLException {
        return new Found(Database.of(connection), setup.name().sql(connection.getMetaData(), ""));
    }

    private Schema schemaOf(Found named) {
        Sql.Work<?> probe = probed ->
                Sql.query(probed, "SELECT id, lock_name, token FROM " + named.table() + " WHERE 1 = 0", (row, i) -> i);
        return new Schema(
                new Ddl("io/lockonce/lock/jdbc/fence-" + named.database().schemaFile(), DEFAULT_NAME), setup, probe);
    }

    private long upsertAndRead(Found in, String key, long token) {
        byte[] name = key.getBytes(StandardCharsets.UTF_8);
        String id = Digests.hex("SHA-256", name);
        if (in.database() == Database.H2) {
            upsertInSteps(in, id, name, token);
        } else {
            String otherwise = in.database().updateOnDuplicate("id", "token = GREATEST(" + in.table() + ".token, ?)");
            jdbc.update(in.insert() + otherwise, id, name, token, token);
        }
        // At REPEATABLE READ a plain read could show the row as it was before a later holder's commit.
        List<Long> highest = jdbc.query(
                "SELECT token FROM " + in.table() + " WHERE id = ? FOR UPDATE", (row, i) -> row.getLong(1), id);
        if (highest.isEmpty()) {
            throw new ConcurrencyFailureException(
                    "Another transaction has fenced the key " + Keys.quote(key) + " since this one began.");
        }
        return highest.get(0);
    }

    /** H2's MERGE fails if another transaction inserts the row meanwhile. */
    private void upsertInSteps(Found in, String id, byte[] name, long token) {
        String update = "UPDATE " + in.table() + " SET token = GREATEST(token, ?) WHERE id = ?";
        if (jdbc.update(update, token, id) == 0) {
            try {
                jdbc.update(in.insert(), id, name, token);
            } catch (DuplicateKeyException insertedMeanwhile) {
                jdbc.update(update, token, id);
            }
        }
    }
}

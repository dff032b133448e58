package io.lockonce.idempotent.internal.store.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.internal.store.CallProgress;
import io.lockonce.idempotent.internal.store.ClaimOutcome;
import io.lockonce.idempotent.internal.store.RecordClaim;
import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.idempotent.internal.store.StoredRecord;
import io.lockonce.jdbc.Database;
import io.lockonce.jdbc.Ddl;
import io.lockonce.jdbc.DigestList;
import io.lockonce.jdbc.PrimaryReads;
import io.lockonce.jdbc.Schema;
import io.lockonce.jdbc.Sql;
import io.lockonce.jdbc.SqlError;
import io.lockonce.jdbc.TableSetup;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The statements on the table of records, on whichever connection they are given. */
final class RecordTable {

    static final String DEFAULT_NAME = "lockonce_idempotency";

    private static final String COLUMNS =
            "format_version, owner_id, fingerprint, user_digest, lease_end, expires_at, result";
    private static final String UNFINISHED = " WHERE id = ? AND owner_id = ? AND lease_end IS NOT NULL";
    private static final long MINUTE = 60_000;

    /**
     * Is added to {@code expires_at} while a row has progress. It is later than any real expiry, so the column's index
     * finds these rows, and other calls pay for no second index.
     */
    static final long LISTED = 1_000_000_000_000_000L;

    private final Database database;
    private final String name;
    private final String now;
    private final NoWaitWrites writes;
    private final PrimaryReads reads;
    private final String saveProgress;

    /** {@code name} is the table's name as SQL. */
    RecordTable(Database database, String name, NoWaitWrites writes, PrimaryReads reads) {
        this.database = database;
        this.name = name;
        now = database.now();
        this.writes = writes;
        this.reads = reads;
        // In whole minutes, so that most steps leave the expiry as it is, and its index needs no write.
        saveProgress = "UPDATE " + name + " SET result = ?, expires_at = " + now
                + (database.isMySqlFamily() ? " DIV " : " / ") + MINUTE + " * "
                + MINUTE + " + ?" + UNFINISHED + " AND COALESCE(SUBSTRING(result, 1, " + CallProgress.VERSION_DIGITS
                + "), ?) <= ?";
    }

    /** Returns once the table exists, or throws as {@link Schema#require} does. */
    static void require(Database database, String name, TableSetup setup, Connection connection) throws SQLException {
        String probe = "SELECT id, " + COLUMNS + " FROM " + name + " WHERE 1 = 0";
        Ddl ddl = new Ddl("io/lockonce/idempotent/" + database.schemaFile(), DEFAULT_NAME);
        new Schema(ddl, setup, probed -> Sql.query(probed, probe, (row, number) -> number)).require(connection);
    }

    PrimaryReads reads() {
        return reads;
    }

    /**
     * Inserts or takes over the row, without waiting for another transaction that is writing it.
     *
     * @param read finds the row that was in the way
     */
    ClaimOutcome claim(Connection connection, RecordClaim claim, Sql.Work<Optional<Row>> read) throws SQLException {
        if (insert(connection, claim)) {
            return new ClaimOutcome.Claimed();
        }
        Row row = read.on(connection).orElse(null);
        if (row == null) {
            return new ClaimOutcome.Busy();
        }
        StoredRecord live = row.live();
        if (live != null && !claim.takesOver(live)) {
            boolean own = live.owner().equals(claim.owner()) && live.state() == KeyState.RUNNING;
            return own ? new ClaimOutcome.Claimed() : new ClaimOutcome.Found(live);
        }
        boolean taken = live == null ? takeOver(connection, claim, row.owner()) : resume(connection, claim);
        return taken ? new ClaimOutcome.Claimed() : new ClaimOutcome.Busy();
    }

    boolean insert(Connection connection, RecordClaim claim) throws SQLException {
        return writes.insert(
                connection,
                claim.id(),
                name + " (format_version, owner_id, fingerprint, user_digest, lease_end, expires_at, result, id)",
                StoredRecord.FORMAT + ", ?, ?, ?, " + now + " + ?, " + now + " + ?, " + progressOf(claim) + ", ?",
                valuesOf(claim, claim.id()));
    }

    private static String progressOf(RecordClaim claim) {
        return claim.progress().isEmpty() ? "NULL" : "?";
    }

    /** Returns the parameters of a new record in the order of its columns, and then the further ones. */
    private static Object[] valuesOf(RecordClaim claim, Object... further) {
        boolean listed = !claim.progress().isEmpty();
        List<Object> values = new ArrayList<>(List.of(
                claim.owner(),
                claim.fingerprint(),
                claim.user(),
                claim.lease().toMillis(),
                claim.keep().toMillis() + (listed ? LISTED : 0)));
        if (listed) {
            values.add(claim.progress().getBytes(UTF_8));
        }
        Collections.addAll(values, further);
        return values.toArray();
    }

    /** Gives the claim that owner's row, if the row or its lease has expired. */
    boolean takeOver(Connection connection, RecordClaim claim, String owner) throws SQLException {
        return writes.update(
                connection,
                claim.id(),
                "UPDATE " + name + " SET format_version = " + StoredRecord.FORMAT + ", owner_id = ?, fingerprint = ?,"
                        + " user_digest = ?, lease_end = " + now + " + ?, expires_at = " + now + " + ?, result = "
                        + progressOf(claim)
                        + " WHERE id = ? AND owner_id = ? AND (expires_at <= " + now + " OR lease_end <= " + now + ")",
                valuesOf(claim, claim.id(), owner));
    }

    /** Gives the claim the row that it replaces, with its progress, if the row's lease is still over. */
    boolean resume(Connection connection, RecordClaim claim) throws SQLException {
        return writes.update(
                connection,
                claim.id(),
                "UPDATE " + name + " SET format_version = " + StoredRecord.FORMAT + ", owner_id = ?, fingerprint = ?,"
                        + " user_digest = ?, " + newLease() + " WHERE id = ? AND owner_id = ? AND lease_end <= " + now,
                claim.owner(),
                claim.fingerprint(),
                claim.user(),
                claim.lease().toMillis(),
                claim.keep().toMillis(),
                claim.id(),
                claim.replaces());
    }

    /** Takes the lease, and the least time for which to keep the row. */
    private String newLease() {
        return "lease_end = " + now + " + ?, expires_at = GREATEST(expires_at, " + now
                + " + ? + CASE WHEN result IS NULL THEN 0 ELSE " + LISTED + " END)";
    }

    boolean saveProgress(Connection connection, RecordClaim claim, CallProgress progress) throws SQLException {
        byte[] version = progress.version().getBytes(UTF_8);
        long keep = progress.keep(claim).toMillis() + LISTED + MINUTE;
        Object[] values = {progress.text().getBytes(UTF_8), keep, claim.id(), claim.owner(), version, version};
        return Sql.update(connection, saveProgress, values) == 1;
    }

    int pause(Connection connection, String id, String owner) throws SQLException {
        String sql = "UPDATE " + name + " SET owner_id = ?, lease_end = 0" + UNFINISHED;
        return Sql.update(connection, sql, StoredRecord.PAUSED + owner, id, owner);
    }

    List<String> listProgress(Connection connection) throws SQLException {
        String sql = "SELECT SUBSTRING(result, 1, " + CallProgress.TIME_DIGITS + "), id FROM " + name
                + " WHERE expires_at > ? AND lease_end <= " + now + " LIMIT " + RecordStore.MAX_LISTED;
        return reads.read(
                connection,
                same -> Sql.query(
                        same, sql, (row, number) -> new String(row.getBytes(1), UTF_8) + row.getString(2), LISTED));
    }

    int put(Connection connection, String id, String text, Duration retention) throws SQLException {
        String update = "UPDATE " + name + " SET format_version = ?, result = ?, lease_end = NULL, expires_at = " + now
                + " + ? WHERE id = ?";
        String insert =
                "INSERT INTO " + name + " (format_version, result, expires_at, id, owner_id, fingerprint, user_digest)"
                        + " VALUES (?, ?, " + now + " + ?, ?" + (", '" + StoredRecord.NOTE + "'").repeat(3) + ")";
        Object[] values = {StoredRecord.NOTE_FORMAT, text.getBytes(UTF_8), retention.toMillis(), id};
        if (Sql.update(connection, update, values) == 1) {
            return 1;
        }
        try {
            return Sql.update(connection, insert, values);
        } catch (SQLException e) {
            if (!SqlError.DUPLICATE_KEY.matches(e)) {
                throw e;
            }
            // Somebody else has just inserted it.
            return Sql.update(connection, update, values);
        }
    }

    /**
     * Locks a name until the transaction ends, by writing a row. The row has already expired, so the purge deletes it.
     */
    int guard(Connection connection, String id) throws SQLException {
        String into = " INTO " + name + " (id, format_version, owner_id, fingerprint, user_digest, expires_at)";
        String values = " VALUES (?, " + StoredRecord.FORMAT + ", '-', '-', '-', 0)";
        String sql = database == Database.H2
                ? "MERGE" + into + " KEY (id)" + values
                : "INSERT" + into + values + database.updateOnDuplicate("id", "expires_at = 0");
        return Sql.update(connection, sql, id);
    }

    boolean renew(Connection connection, RecordClaim claim) throws SQLException {
        String sql = "UPDATE " + name + " SET " + newLease() + UNFINISHED;
        return Sql.update(
                        connection, sql, claim.lease().toMillis(), claim.keep().toMillis(), claim.id(), claim.owner())
                == 1;
    }

    /** Renews with one statement for each length of lease, and returns the owners that still have their rows. */
    Set<String> renew(Connection connection, List<RecordClaim> claims) throws SQLException {
        Set<String> renewed = new HashSet<>();
        for (List<RecordClaim> alike : claims.stream()
                .collect(Collectors.groupingBy(claim -> List.of(claim.lease(), claim.keep())))
                .values()) {
            renewed.addAll(renewAlike(connection, alike));
        }
        return renewed;
    }

    private List<String> renewAlike(Connection connection, List<RecordClaim> claims) throws SQLException {
        List<String> owners = claims.stream().map(RecordClaim::owner).distinct().toList();
        RecordClaim first = claims.get(0);
        if (owners.size() == 1) {
            return renew(connection, first) ? owners : List.of();
        }
        DigestList ids =
                DigestList.of(database, claims.stream().map(RecordClaim::id).toList());
        // MySQL may otherwise scan the table, and wait for locks on other rows.
        String table = name + (database.isMySqlFamily() ? " FORCE INDEX (PRIMARY)" : "");
        // Each owner has one id, so two lists suffice.
        String where = " WHERE id" + ids.sql() + " AND owner_id IN " + Sql.placeholders(owners.size())
                + " AND lease_end IS NOT NULL";
        Object[] rows =
                Stream.concat(ids.parameters().stream(), owners.stream()).toArray();
        Object[] values = Stream.concat(
                        Stream.of(first.lease().toMillis(), first.keep().toMillis()), Stream.of(rows))
                .toArray();
        if (Sql.update(connection, "UPDATE " + table + " SET " + newLease() + where, values) == owners.size()) {
            return owners;
        }
        // A replica could confirm a lease that is gone.
        return reads.onPrimary(
                connection,
                same -> Sql.query(
                        same, "SELECT owner_id FROM " + table + where, (row, number) -> row.getString(1), rows));
    }

    boolean complete(Connection connection, String id, String owner, String result, Duration retention)
            throws SQLException {
        String sql = "UPDATE " + name + " SET result = ?, lease_end = NULL, expires_at = " + now + " + ?" + UNFINISHED;
        return Sql.update(connection, sql, result.getBytes(UTF_8), retention.toMillis(), id, owner) == 1;
    }

    int release(Connection connection, String id, String owner) throws SQLException {
        return Sql.update(connection, "DELETE FROM " + name + UNFINISHED, id, owner);
    }

    boolean delete(Connection connection, String id, String owner) throws SQLException {
        return Sql.update(connection, "DELETE FROM " + name + " WHERE id = ? AND owner_id = ?", id, owner) == 1;
    }

    Optional<Row> read(Connection connection, String id) throws SQLException {
        String sql = "SELECT " + COLUMNS + ", " + now + " AS now_ms FROM " + name + " WHERE id = ?";
        return reads.read(connection, same -> Sql.query(same, sql, (row, number) -> toRow(row), id)).stream()
                .findFirst();
    }

    /** Returns a pass over the rows that have expired by now. */
    RecordPurge purge(Connection connection) throws SQLException {
        // Read first, since a clock that moves during the query would keep it from using the index.
        return purgeUntil(Sql.query(connection, "SELECT " + now, (row, number) -> row.getLong(1))
                .get(0));
    }

    RecordPurge purgeUntil(long time) {
        return new RecordPurge(name, writes, time);
    }

    private static Row toRow(ResultSet row) throws SQLException {
        long time = row.getLong("now_ms");
        String owner = row.getString("owner_id");
        if (row.getLong("expires_at") % LISTED <= time) {
            return new Row(owner, null);
        }
        int format = StoredRecord.requireKnownFormat(row.getInt("format_version"));
        byte[] result = row.getBytes("result");
        KeyState unfinished = row.getLong("lease_end") > time ? KeyState.RUNNING : KeyState.OUTCOME_UNKNOWN;
        KeyState state = row.wasNull() ? KeyState.COMPLETED : unfinished;
        return new Row(
                owner,
                new StoredRecord(
                        format,
                        state,
                        owner,
                        row.getString("fingerprint"),
                        row.getString("user_digest"),
                        result == null ? "" : new String(result, UTF_8)));
    }

    /** A row; {@code live} is null if it has expired. */
    record Row(String owner, @Nullable StoredRecord live) {}
}

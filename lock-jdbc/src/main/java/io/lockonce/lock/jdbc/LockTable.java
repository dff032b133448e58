package io.lockonce.lock.jdbc;

import io.lockonce.internal.Digests;
import io.lockonce.jdbc.Database;
import io.lockonce.jdbc.Ddl;
import io.lockonce.jdbc.DigestList;
import io.lockonce.jdbc.PrimaryReads;
import io.lockonce.jdbc.Schema;
import io.lockonce.jdbc.Sql;
import io.lockonce.jdbc.TableSetup;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.KeyPage;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLIntegrityConstraintViolationException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The SQL of the lock table. Every statement commits by itself, so a JVM that stalls keeps no row locked, and every
 * statement serves many claims.
 */
final class LockTable {

    static final String DEFAULT_NAME = "lockonce_lock";
    static final String TOKENS_SUFFIX = "_fence";
    static final String COLUMNS = "id, seat, owner_id, lock_name, token, arrived_at, expires_at";

    private static final int STRIPES = 64;
    private static final int PURGE_BATCH = 200;

    private final Database database;
    private final String prefix;
    private final String locks;
    private final String tokens;
    private final PrimaryReads reads;
    private final IdConditions conditions;
    private final UncontendedAcquire shortPath;

    /** The fence row that this JVM writes its tokens to. With one row for all JVMs, they would block each other. */
    private final int stripe = ThreadLocalRandom.current().nextInt(STRIPES);

    private LockTable(Connection connection, TableSetup setup, String prefix) throws SQLException {
        this.prefix = prefix;
        database = Database.of(connection);
        locks = setup.name().sql(connection.getMetaData(), "");
        tokens = setup.name().sql(connection.getMetaData(), TOKENS_SUFFIX);
        String probe =
                "SELECT " + COLUMNS + ", (SELECT MAX(f.token) FROM " + tokens + " f) FROM " + locks + " WHERE 1 = 0";
        Ddl ddl = new Ddl("io/lockonce/lock/jdbc/" + database.schemaFile(), DEFAULT_NAME);
        new Schema(ddl, setup, probed -> Sql.query(probed, probe, (row, i) -> i)).require(connection);
        reads = new PrimaryReads(setup.name(), tokens, "token");
        conditions = new IdConditions(connection, database, locks);
        shortPath = new UncontendedAcquire(this, locks, tokens, conditions);
    }

    /** Throws an {@link IllegalArgumentException} if the database is not supported or a table is missing. */
    static LockTable open(Connection connection, TableSetup setup, String prefix) throws SQLException {
        return new LockTable(connection, setup, prefix);
    }

    PrimaryReads reads() {
        return reads;
    }

    /** Grants those exclusive claims that are quick to grant, and returns the token of each such owner. */
    Map<String, Long> grantUncontended(Connection connection, List<Claim> claims) throws SQLException {
        return database == Database.POSTGRESQL && !claims.isEmpty() && shortPath.works(connection)
                ? shortPath.acquire(connection, claims, stripe)
                : Map.of();
    }

    TableSnapshot read(Connection connection, Collection<String> keys) throws SQLException {
        return reads.read(connection, same -> query(same, keys));
    }

    private TableSnapshot query(Connection connection, Collection<String> keys) throws SQLException {
        Map<String, String> keyById = new HashMap<>();
        keys.forEach(key -> keyById.put(id(key), key));
        Map<String, List<LockRow>> lockRows = new HashMap<>();
        Map<String, KeyRows> rows = new HashMap<>();
        DigestList ids = conditions.among("l.id", keyById.keySet());
        List<TableSnapshot> heads = Sql.query(
                connection,
                "SELECT h.now_ms, h.fence, l.id, l.seat, l.owner_id, l.token, l.arrived_at, l.expires_at"
                        + ", " + conditions.sizeColumn()
                        + " FROM (SELECT "
                        + database.now() + " AS now_ms, MAX(token) AS fence FROM " + tokens + ") h"
                        + " LEFT JOIN " + locks + " l ON " + ids.sql(),
                (row, i) -> {
                    if (i == 0) {
                        conditions.noteTableSize(row.getLong(9));
                    }
                    String id = row.getString(3);
                    if (id != null) {
                        lockRows.computeIfAbsent(Objects.requireNonNull(keyById.get(id)), key -> new ArrayList<>())
                                .add(LockRow.read(
                                        row.getString(4),
                                        row.getString(5),
                                        row.getLong(6),
                                        row.getLong(7),
                                        row.getLong(8)));
                    }
                    return new TableSnapshot(row.getLong(1), row.getLong(2), rows);
                },
                Stream.concat(conditions.sizeParameters().stream(), ids.parameters().stream())
                        .toArray());
        TableSnapshot seen = heads.get(0);
        lockRows.forEach((key, found) -> rows.put(key, new KeyRows(found, seen.now())));
        return seen;
    }

    /** Adds a row for each claim, as a waiter or as a reservation, unless that row exists. */
    void insert(Connection connection, List<Claim> claims, boolean waits, long now, long expiresAt)
            throws SQLException {
        // In the order of the index, so that two JVMs do not deadlock.
        List<List<Object>> rows = claims.stream()
                .map(claim -> List.<Object>of(
                        id(claim.key()),
                        LockRow.name(claim, waits),
                        claim.owner(),
                        name(claim.key()),
                        LockRow.firstToken(claim, waits),
                        now,
                        expiresAt))
                .sorted(Comparator.comparing(row -> row.get(0) + " " + row.get(1)))
                .toList();
        insertAbsent(connection, locks + " (" + COLUMNS + ")", "id", rows);
    }

    /** Records the token as the highest so far, before any holder gets it. */
    void raiseFence(Connection connection, long token) throws SQLException {
        String raise = "UPDATE " + tokens + " SET token = GREATEST(token, ?) WHERE stripe = ?";
        if (Sql.update(connection, raise, token, stripe) == 0) {
            insertAbsent(connection, tokens + " (stripe, token)", "stripe", List.of(List.of(stripe, token)));
            Sql.update(connection, raise, token, stripe);
        }
    }

    /**
     * Gives the claims' holder rows a new lease, and this token if they have none. Returns the claims that got it. It
     * matches only the rows that were read, so a delayed statement cannot grant a newer reservation.
     */
    List<Claim> grant(Connection connection, List<Claim> claims, TableSnapshot seen, long token) throws SQLException {
        List<Claim> granted = new ArrayList<>();
        for (Map.Entry<Long, List<Claim>> alike : claims.stream()
                .collect(Collectors.groupingBy(
                        claim -> seen.holderRowOf(claim).orElseThrow().arrivedAt()))
                .entrySet()) {
            granted.addAll(extend(connection, alike.getValue(), token, "arrived_at = ?", alike.getKey()));
        }
        return granted;
    }

    /**
     * Sets the leases of granted holder rows to those of the claims, one for each owner; returns the claims that got
     * it.
     */
    List<Claim> renew(Connection connection, Collection<Claim> claims) throws SQLException {
        return extend(connection, claims, 0, "token > ?", 0);
    }

    private List<Claim> extend(Connection connection, Collection<Claim> claims, long token, String filter, long value)
            throws SQLException {
        List<Claim> extended = new ArrayList<>();
        for (List<Claim> alike :
                claims.stream().collect(Collectors.groupingBy(Claim::lease)).values()) {
            int found = update(
                    connection,
                    "UPDATE " + locks + " SET expires_at = " + database.now()
                            + " + ?, token = CASE token WHEN 0 THEN ? ELSE token END"
                            + " WHERE seat <> owner_id AND expires_at > " + database.now() + " AND " + filter + " AND ",
                    alike,
                    alike.get(0).lease().toMillis(),
                    token,
                    value);
            // The count does not tell which rows were updated, and some drivers do not count unchanged rows.
            // A replica could confirm a lease that is gone.
            TableSnapshot after =
                    found == alike.size() ? null : reads.onPrimary(connection, same -> query(same, keys(alike)));
            alike.stream()
                    .filter(claim -> after == null || after.hasGranted(claim))
                    .forEach(extended::add);
        }
        return extended;
    }

    /** Negates the holder's token, so that no renewal finds its row. */
    void revoke(Connection connection, String key, String owner) throws SQLException {
        Sql.update(
                connection,
                "UPDATE " + locks + " SET token = -token WHERE id = ? AND owner_id = ?"
                        + " AND seat <> owner_id AND token > 0",
                id(key),
                owner);
    }

    /** Lists keys in the order of their ids. Those of other prefixes count towards the size, and are left out. */
    KeyPage list(Connection connection, String afterId, int size) throws SQLException {
        List<Map.Entry<String, String>> rows = Sql.query(
                connection,
                "SELECT id, lock_name FROM " + locks + " WHERE id > ? AND seat <> owner_id AND expires_at > "
                        + database.now() + " ORDER BY id LIMIT " + size,
                (row, i) -> Map.entry(row.getString(1), new String(row.getBytes(2), StandardCharsets.UTF_8)),
                afterId);
        return new KeyPage(
                rows.stream()
                        .map(Map.Entry::getValue)
                        .filter(name -> name.startsWith(prefix + " "))
                        .map(name -> name.substring(prefix.length() + 1))
                        .distinct()
                        .toList(),
                rows.size() < size ? null : rows.get(size - 1).getKey());
    }

    /** Deletes the claims' reservations. A delayed statement does not touch rows that have been granted since. */
    void withdraw(Connection connection, List<Claim> claims) throws SQLException {
        update(connection, "DELETE FROM " + locks + " WHERE seat <> owner_id AND token = 0 AND ", claims);
    }

    void extendWaiterRows(Connection connection, List<Claim> claims, long expiresAt) throws SQLException {
        update(connection, "UPDATE " + locks + " SET expires_at = ? WHERE seat = owner_id AND ", claims, expiresAt);
    }

    void deleteWaiterRows(Connection connection, List<Claim> claims) throws SQLException {
        update(connection, "DELETE FROM " + locks + " WHERE seat = owner_id AND ", claims);
    }

    void delete(Connection connection, List<Claim> claims) throws SQLException {
        update(connection, "DELETE FROM " + locks + " WHERE ", claims);
    }

    /** Deletes the holders' rows of these keys that had expired by then. */
    void deleteExpiredHolders(Connection connection, List<String> keys, long now) throws SQLException {
        deleteExpired(
                connection, "seat <> owner_id AND ", keys.stream().map(this::id).toList(), now);
    }

    /** Deletes one batch of expired rows, and returns whether there may be more. */
    boolean purge(Connection connection) throws SQLException {
        List<Map.Entry<String, Long>> expired = Sql.query(
                connection,
                "SELECT id, expires_at FROM " + locks + " WHERE expires_at <= " + database.now() + " LIMIT "
                        + PURGE_BATCH,
                (row, i) -> Map.entry(row.getString(1), row.getLong(2)));
        long latest = expired.stream().mapToLong(Map.Entry::getValue).max().orElse(0);
        deleteExpired(connection, "", expired.stream().map(Map.Entry::getKey).toList(), latest);
        return expired.size() == PURGE_BATCH;
    }

    private void deleteExpired(Connection connection, String filter, List<String> ids, long now) throws SQLException {
        if (!ids.isEmpty()) {
            DigestList list = conditions.among("id", ids);
            Sql.update(
                    connection,
                    "DELETE FROM " + locks + " WHERE " + filter + "expires_at <= ? AND " + list.sql(),
                    Stream.concat(Stream.of(now), list.parameters().stream()).toArray());
        }
    }

    /**
     * Appends a condition for the claims' rows, and runs the statement. Each owner has one key, so two lists suffice.
     */
    private int update(Connection connection, String start, List<Claim> claims, Object... values) throws SQLException {
        if (claims.isEmpty()) {
            return 0;
        }
        List<Object> all = new ArrayList<>(List.of(values));
        DigestList ids =
                conditions.among("id", keys(claims).stream().map(this::id).toList());
        all.addAll(ids.parameters());
        claims.forEach(claim -> all.add(claim.owner()));
        return Sql.update(
                connection, start + ids.sql() + " AND owner_id IN " + Sql.placeholders(claims.size()), all.toArray());
    }

    private void insertAbsent(Connection connection, String into, String keyColumn, List<List<Object>> rows)
            throws SQLException {
        if (rows.isEmpty()) {
            return;
        }
        String insert = "INSERT INTO " + into + " VALUES ";
        String row = Sql.placeholders(rows.get(0).size());
        if (database != Database.H2) {
            Sql.update(
                    connection,
                    insert
                            + String.join(", ", Collections.nCopies(rows.size(), row))
                            + database.skipOnDuplicate(keyColumn),
                    rows.stream().flatMap(List::stream).toArray());
            return;
        }
        for (List<Object> values : rows) {
            try {
                Sql.update(connection, insert + row, values.toArray());
            } catch (SQLIntegrityConstraintViolationException taken) {
                // The next read tells whose row it is.
            }
        }
    }

    static List<String> keys(List<Claim> claims) {
        return claims.stream().map(Claim::key).distinct().toList();
    }

    /** A digest compares exactly under any collation, and fits any index. */
    String id(String key) {
        return Digests.hex("SHA-256", name(key));
    }

    byte[] name(String key) {
        return (prefix + " " + key).getBytes(StandardCharsets.UTF_8);
    }
}

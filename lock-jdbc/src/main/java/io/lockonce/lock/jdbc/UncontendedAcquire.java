package io.lockonce.lock.jdbc;

import io.lockonce.jdbc.Database;
import io.lockonce.jdbc.DigestList;
import io.lockonce.jdbc.Sql;
import io.lockonce.lock.spi.Claim;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Grants exclusive locks on keys that have no rows with two statements, on PostgreSQL.
 *
 * <p>It keeps to the steps of {@link AcquireBatch}. The first statement reserves. The second begins after that has
 * committed, so it sees every rival that did not see the reservation, and every earlier token. A reservation that it
 * does not grant is left for {@link AcquireBatch} to settle.
 */
final class UncontendedAcquire {

    private static final String NOW = Database.POSTGRESQL.now();
    private static final int NO_STRIPE = -1;

    private final LockTable table;
    private final String locks;
    private final String tokens;

    UncontendedAcquire(LockTable table, String locks, String tokens) {
        this.table = table;
        this.locks = locks;
        this.tokens = tokens;
    }

    /** Returns the token of each owner that has been granted its lock. */
    Map<String, Long> acquire(Connection connection, List<Claim> claims, int stripe) throws SQLException {
        // In the order of the index, so that two JVMs do not deadlock.
        SortedMap<String, Claim> byId = new TreeMap<>();
        claims.forEach(claim -> byId.putIfAbsent(table.id(claim.key()), claim));
        Map<Duration, Map<String, Claim>> byLease = new HashMap<>();
        for (String id : reserve(connection, byId)) {
            Claim claim = Objects.requireNonNull(byId.get(id));
            byLease.computeIfAbsent(claim.lease(), lease -> new HashMap<>()).put(id, claim);
        }
        Map<String, Long> granted = new HashMap<>();
        for (Map.Entry<Duration, Map<String, Claim>> alike : byLease.entrySet()) {
            grant(connection, alike.getValue(), alike.getKey(), stripe)
                    .forEach(grant -> granted.put(grant.getKey(), grant.getValue()));
        }
        return granted;
    }

    /** Runs both statements, and so leaves a reservation of the claim. It uses up no fencing token. */
    void tryOut(Connection connection, Claim claim) throws SQLException {
        acquire(connection, List.of(claim), NO_STRIPE);
    }

    private List<String> reserve(Connection connection, SortedMap<String, Claim> byId) throws SQLException {
        DigestList ids = DigestList.of(Database.POSTGRESQL, byId.keySet());
        List<Object> values = new ArrayList<>();
        byId.forEach((id, claim) -> Collections.addAll(values, id, claim.owner(), table.name(claim.key())));
        values.addAll(ids.parameters());
        return Sql.query(
                connection,
                "INSERT INTO " + locks + " (" + LockTable.COLUMNS + ") SELECT v.id, '" + LockRow.EXCLUSIVE
                        + "', v.owner_id, v.lock_name, 0, " + NOW + ", " + NOW + " + " + AcquireBatch.RESERVATION_MILLIS
                        + " FROM (VALUES " + String.join(", ", Collections.nCopies(byId.size(), "(?, ?, ?)"))
                        + ") AS v (id, owner_id, lock_name)"
                        + " WHERE v.id NOT IN (" + idsOfRows(ids) + ")"
                        + " ON CONFLICT DO NOTHING RETURNING id",
                (row, i) -> row.getString(1),
                values.toArray());
    }

    private List<Map.Entry<String, Long>> grant(
            Connection connection, Map<String, Claim> byId, Duration lease, int stripe) throws SQLException {
        DigestList ids = DigestList.of(Database.POSTGRESQL, byId.keySet());
        List<Object> values = new ArrayList<>(List.of(stripe, lease.toMillis()));
        values.addAll(ids.parameters());
        byId.values().forEach(claim -> values.add(claim.owner()));
        values.addAll(ids.parameters());
        return Sql.query(
                connection,
                "WITH raised AS (UPDATE " + tokens + " SET token = GREATEST(token + 1, (SELECT MAX(token) FROM "
                        + tokens + ") + 1, " + NOW + " * 1000) WHERE stripe = ? RETURNING token)"
                        + " UPDATE " + locks + " l SET token = raised.token, expires_at = " + NOW + " + ? FROM raised"
                        + " WHERE l.id" + ids.sql() + " AND l.owner_id IN " + Sql.placeholders(byId.size())
                        + " AND l.seat = '" + LockRow.EXCLUSIVE + "' AND l.token = 0 AND l.expires_at > " + NOW
                        + " AND l.id NOT IN (" + idsOfRows(ids) + " AND seat <> '"
                        + LockRow.EXCLUSIVE + "' AND seat <> owner_id) RETURNING l.owner_id, l.token",
                (row, i) -> Map.entry(row.getString(1), row.getLong(2)),
                values.toArray());
    }

    /** Every row has a seat. With no statistics, the planner prefers the index only if both its columns are named. */
    private String idsOfRows(DigestList ids) {
        return "SELECT id FROM " + locks + " WHERE id" + ids.sql() + " AND seat > ''";
    }
}

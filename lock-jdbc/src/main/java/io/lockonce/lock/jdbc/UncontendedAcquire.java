package io.lockonce.lock.jdbc;

import io.lockonce.internal.BackgroundLogger;
import io.lockonce.jdbc.Database;
import io.lockonce.jdbc.DigestList;
import io.lockonce.jdbc.Sql;
import io.lockonce.jdbc.SqlError;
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
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * Grants exclusive locks on keys that have no rows with two statements, on PostgreSQL.
 *
 * <p>It keeps to the steps of {@link AcquireBatch}. The first statement reserves. The second begins after that has
 * committed, so it sees every rival that did not see the reservation, and every earlier token. A reservation that it
 * does not grant is left for {@link AcquireBatch} to settle.
 */
final class UncontendedAcquire {

    private static final Logger log = BackgroundLogger.of(UncontendedAcquire.class);
    private static final String NOW = Database.POSTGRESQL.now();
    private static final int NO_STRIPE = -1;

    private final LockTable table;
    private final String locks;
    private final String tokens;
    private final IdConditions conditions;
    private volatile @Nullable Boolean works;

    UncontendedAcquire(LockTable table, String locks, String tokens, IdConditions conditions) {
        this.table = table;
        this.locks = locks;
        this.tokens = tokens;
        this.conditions = conditions;
    }

    /** Returns the token of each owner that has been granted its lock. */
    Map<String, Long> acquire(Connection connection, List<Claim> claims, int stripe) throws SQLException {
        // In the order of the index, so that two JVMs do not deadlock.
        SortedMap<String, Claim> byId = new TreeMap<>();
        claims.forEach(claim -> byId.putIfAbsent(table.id(claim.key()), claim));
        Map<Duration, Map<String, Claim>> byLease = new HashMap<>();
        long reservedAt = 0;
        for (Map.Entry<String, Long> row : reserve(connection, byId)) {
            Claim claim = Objects.requireNonNull(byId.get(row.getKey()));
            byLease.computeIfAbsent(claim.lease(), lease -> new HashMap<>()).put(row.getKey(), claim);
            reservedAt = Math.max(reservedAt, row.getValue());
        }
        Map<String, Long> granted = new HashMap<>();
        for (Map.Entry<Duration, Map<String, Claim>> alike : byLease.entrySet()) {
            grant(connection, alike.getValue(), alike.getKey(), reservedAt, stripe)
                    .forEach(grant -> granted.put(grant.getKey(), grant.getValue()));
        }
        return granted;
    }

    /** Finds out once whether the statements suit this database. That uses up no fencing token. */
    boolean works(Connection connection) throws SQLException {
        Boolean known = works;
        if (known == null) {
            // Where every statement is serializable, these would abort each other even on different keys.
            known = connection.getTransactionIsolation() != Connection.TRANSACTION_SERIALIZABLE && tryOut(connection);
            works = known;
        }
        return known;
    }

    private boolean tryOut(Connection connection) throws SQLException {
        List<Claim> unused = List.of(LockTrial.newClaim());
        boolean accepted = true;
        try {
            acquire(connection, unused, NO_STRIPE);
        } catch (SQLException e) {
            if (SqlError.UNAVAILABLE.matches(e) || SqlError.ROLLED_BACK.matches(e)) {
                throw e;
            }
            // A proxy or a firewall may not know these statements.
            log.info("Locks take five statements instead of two, as the shorter form failed: {}", e.toString());
            accepted = false;
        }
        table.delete(connection, unused);
        return accepted;
    }

    /** Returns the id and the time of each new row. */
    private List<Map.Entry<String, Long>> reserve(Connection connection, SortedMap<String, Claim> byId)
            throws SQLException {
        DigestList ids = conditions.among("o.id", byId.keySet());
        List<Object> values = new ArrayList<>();
        byId.forEach((id, claim) -> Collections.addAll(values, id, claim.owner(), table.name(claim.key())));
        values.addAll(ids.parameters());
        values.addAll(conditions.sizeParameters());
        return Sql.query(
                connection,
                "INSERT INTO " + locks + " (" + LockTable.COLUMNS + ") SELECT v.id, '" + LockRow.EXCLUSIVE
                        + "', v.owner_id, v.lock_name, 0, " + NOW + ", " + NOW + " + " + AcquireBatch.RESERVATION_MILLIS
                        + " FROM (VALUES " + String.join(", ", Collections.nCopies(byId.size(), "(?, ?, ?)"))
                        + ") AS v (id, owner_id, lock_name)"
                        + " WHERE v.id NOT IN (" + idsOfRows(ids) + ")"
                        + " ON CONFLICT DO NOTHING RETURNING id, arrived_at, " + conditions.sizeColumn(),
                (row, i) -> {
                    conditions.noteTableSize(row.getLong(3));
                    return Map.entry(row.getString(1), row.getLong(2));
                },
                values.toArray());
    }

    /** If it is delayed, it leaves later reservations of the same claims alone. */
    private List<Map.Entry<String, Long>> grant(
            Connection connection, Map<String, Claim> byId, Duration lease, long reservedAt, int stripe)
            throws SQLException {
        DigestList ids = conditions.among("l.id", byId.keySet());
        DigestList others = conditions.among("o.id", byId.keySet());
        List<Object> values = new ArrayList<>(List.of(stripe, lease.toMillis(), reservedAt));
        values.addAll(ids.parameters());
        byId.values().forEach(claim -> values.add(claim.owner()));
        values.addAll(others.parameters());
        return Sql.query(
                connection,
                "WITH raised AS (UPDATE " + tokens + " SET token = GREATEST(token + 1, (SELECT MAX(token) FROM "
                        + tokens + ") + 1, " + NOW + " * 1000) WHERE stripe = ? RETURNING token)"
                        + " UPDATE " + locks + " l SET token = raised.token, expires_at = " + NOW + " + ? FROM raised"
                        + " WHERE l.arrived_at <= ? AND " + ids.sql() + " AND l.owner_id IN "
                        + Sql.placeholders(byId.size())
                        + " AND l.seat = '" + LockRow.EXCLUSIVE + "' AND l.token = 0 AND l.expires_at > " + NOW
                        + " AND l.id NOT IN (" + idsOfRows(others) + " AND o.seat <> '"
                        + LockRow.EXCLUSIVE + "' AND o.seat <> o.owner_id) RETURNING l.owner_id, l.token",
                (row, i) -> Map.entry(row.getString(1), row.getLong(2)),
                values.toArray());
    }

    /** Every row has a seat. With no statistics, the planner prefers the index only if both its columns are named. */
    private String idsOfRows(DigestList ids) {
        return "SELECT o.id FROM " + locks + " o WHERE " + ids.sql() + " AND o.seat > ''";
    }
}

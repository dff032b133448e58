package io.lockonce.lock.jdbc;

import io.lockonce.lock.spi.Claim;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;

/** Tries the lock table on keys that nobody else uses. It deletes its rows, and one that is left expires. */
final class LockTrial {

    private static final Duration LEASE = Duration.ofSeconds(10);

    private LockTrial() {}

    /** Runs the statements that take, renew and release a lock, and the purge. It uses up no fencing token. */
    static boolean everyOperation(LockTable table, Connection connection) throws SQLException {
        List<Claim> claim = List.of(newClaim());
        // First, so that a user who may not delete leaves no row.
        table.delete(connection, claim);
        readOwnWrite(table, connection);
        table.raiseFence(connection, 0);
        table.renew(connection, claim);
        return table.purge(connection);
    }

    /** Finds out whether reads go to a replica. */
    static boolean readOwnWrite(LockTable table, Connection connection) throws SQLException {
        Claim claim = newClaim();
        List<String> key = List.of(claim.key());
        long now = table.read(connection, key).now();
        table.insert(
                connection, List.of(claim), true, now, now + Duration.ofHours(1).toMillis());
        try {
            table.reads()
                    .requireVisible(
                            connection,
                            same -> table.read(same, key).waiterRowOf(claim).isPresent());
            return true;
        } finally {
            table.delete(connection, List.of(claim));
        }
    }

    static Claim newClaim() {
        String unique = UUID.randomUUID().toString();
        return new Claim("lockonce-trial:" + unique, unique, LEASE);
    }
}

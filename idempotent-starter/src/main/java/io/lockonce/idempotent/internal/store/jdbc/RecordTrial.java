package io.lockonce.idempotent.internal.store.jdbc;

import io.lockonce.idempotent.internal.store.RecordClaim;
import io.lockonce.internal.Digests;
import io.lockonce.jdbc.SqlError;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;

/** Tries the table of records on ids that nobody else uses. It leaves no row. */
final class RecordTrial {

    private RecordTrial() {}

    /** Runs each kind of statement, under a lease and in a transaction. The connection must be in auto-commit mode. */
    static void everyOperation(RecordTable table, NoWaitWrites writes, Connection connection) throws SQLException {
        RecordClaim claim = newClaim();
        try {
            // First, so that a user who may not delete leaves no row.
            table.release(connection, claim.id(), claim.owner());
            readOwnWrite(table, connection);
            writes.isBeingWritten(connection, claim.id());
            connection.setAutoCommit(false);
            try {
                // If another transaction's gap lock keeps the row out, the other statements would wait for it.
                if (table.insert(connection, claim)) {
                    table.takeOver(connection, claim, claim.owner());
                    table.resume(connection, claim);
                    table.renew(connection, claim);
                    table.complete(connection, claim.id(), claim.owner(), "", Duration.ZERO);
                    table.guard(connection, claim.id());
                }
            } finally {
                connection.rollback();
                connection.setAutoCommit(true);
            }
            table.renew(connection, List.of(claim, newClaim()));
            table.purgeUntil(-1).nextBatch(connection);
            connection.setAutoCommit(true);
        } catch (SQLException e) {
            // A clash with another instance's transaction says nothing against the database.
            if (!SqlError.ROLLED_BACK.matches(e)) {
                throw e;
            }
        }
    }

    /** Finds out whether reads go to a replica. */
    static boolean readOwnWrite(RecordTable table, Connection connection) throws SQLException {
        RecordClaim claim = newClaim();
        if (!table.insert(connection, claim)) {
            return false;
        }
        try {
            table.reads()
                    .requireVisible(
                            connection, same -> table.read(same, claim.id()).isPresent());
            return true;
        } finally {
            table.release(connection, claim.id(), claim.owner());
        }
    }

    private static RecordClaim newClaim() {
        String unique = UUID.randomUUID().toString();
        String id = Digests.hex("SHA-256", unique.getBytes(StandardCharsets.UTF_8));
        return new RecordClaim(id, unique, "-", "-", Duration.ofSeconds(10), true);
    }
}

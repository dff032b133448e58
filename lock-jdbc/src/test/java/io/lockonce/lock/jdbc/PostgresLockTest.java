package io.lockonce.lock.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.jdbc.SchemaMode;
import io.lockonce.jdbc.Sql;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.test.server.DatabaseServer;
import java.net.URL;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class PostgresLockTest extends DatabaseContract {

    @AutoClose
    private static final DatabaseServer SERVER = DatabaseServer.postgres();

    private static final String URL = SERVER.newDatabase();

    @Override
    int port() {
        return SERVER.port();
    }

    @Override
    String url() {
        return URL;
    }

    @Override
    String setZone(String offset) {
        return "SET TIME ZONE '" + offset + "'";
    }

    @Override
    protected void restartServer() {
        SERVER.restart();
    }

    @Override
    int statementsForAFreeKey() {
        return 2;
    }

    @Test
    void locksWorkBehindAProxyThatRefusesTheShortForm() {
        LockBackend backend = backendOn(new InterceptingDataSource(url()).refusing("WITH"));

        assertThat(answer(backend.acquire(claim(LONG_LEASE), false))).isInstanceOf(AcquireOutcome.Granted.class);
    }

    @Test
    void aSerializableDatabaseGetsNoStatementThatBothReadsAndWrites() {
        InterceptingDataSource statements =
                new InterceptingDataSource(url() + "&options=-c%20default_transaction_isolation=serializable");

        assertThat(answer(backendOn(statements).acquire(claim(LONG_LEASE), false)))
                .isInstanceOf(AcquireOutcome.Granted.class);
        assertThat(statements.sent).noneMatch(sql -> sql.contains("RETURNING"));
    }

    @Test
    void aBatchUsesTheIndexThoughItsStatementsFirstRanOnAnEmptyTable() throws SQLException {
        try (Connection connection = DriverManager.getConnection(SERVER.newDatabase())) {
            LockTable table =
                    LockTable.open(connection, JdbcTables.of(SchemaMode.ALWAYS).ofLocks(), "lockonce");
            Sql.update(connection, "ALTER TABLE lockonce_lock SET (autovacuum_enabled = false)");
            Sql.update(connection, "VACUUM ANALYZE lockonce_lock");
            for (int round = 0; round < 15; round++) {
                AcquireBatch.execute(table, connection, batch(AcquireBatch.Kind.TRY));
                AcquireBatch.execute(table, connection, batch(AcquireBatch.Kind.RELEASE));
                Sql.update(connection, "DELETE FROM lockonce_lock");
            }
            Sql.update(
                    connection,
                    "INSERT INTO lockonce_lock SELECT n, '*', n, '', 1, 0, 0 FROM generate_series(1, 20000) n");
            connection.setAutoCommit(false);
            long before = rowsScanned(connection);

            AcquireBatch.execute(table, connection, batch(AcquireBatch.Kind.QUEUE));
            AcquireBatch.execute(table, connection, batch(AcquireBatch.Kind.RELEASE));

            assertThat(rowsScanned(connection)).isEqualTo(before);
        }
    }

    private static List<AcquireBatch.Request> batch(AcquireBatch.Kind kind) {
        return IntStream.range(0, 20)
                .mapToObj(i ->
                        new AcquireBatch.Request(new Claim("key-" + UUID.randomUUID(), "owner-" + i, LONG_LEASE), kind))
                .toList();
    }

    private static long rowsScanned(Connection connection) throws SQLException {
        String sql = "SELECT seq_tup_read FROM pg_stat_xact_user_tables WHERE relname = 'lockonce_lock'";
        return Sql.query(connection, sql, (row, i) -> row.getLong(1)).get(0);
    }
}

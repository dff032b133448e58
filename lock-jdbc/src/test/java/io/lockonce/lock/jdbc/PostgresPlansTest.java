package io.lockonce.lock.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.jdbc.SchemaMode;
import io.lockonce.jdbc.Sql;
import io.lockonce.lock.spi.Claim;
import io.lockonce.test.server.DatabaseServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The lock table changes faster than its statistics, so PostgreSQL often plans for a table that is no longer there. */
class PostgresPlansTest {

    @AutoClose
    private static final DatabaseServer SERVER = DatabaseServer.postgres();

    private static final String HOT_KEY =
            "INSERT INTO lockonce_lock SELECT 'hot', n, n, '', 0, 0, 0 FROM generate_series(1, 2000) n";
    private static final String ANALYZE = "VACUUM ANALYZE lockonce_lock";
    private static final String DELETE = "DELETE FROM lockonce_lock";

    /** What the table held when it was last analyzed. */
    enum Statistics {
        NONE(),
        EMPTY(ANALYZE),
        ONE_HOT_KEY(HOT_KEY, ANALYZE, DELETE),
        EMPTY_AFTER_ONE_HOT_KEY(HOT_KEY, ANALYZE, DELETE, ANALYZE),
        ONLY_DEAD_ROWS(HOT_KEY, DELETE, "ANALYZE lockonce_lock"),
        ONLY_DEAD_ROWS_AFTER_ONE_HOT_KEY(HOT_KEY, ANALYZE, DELETE, "ANALYZE lockonce_lock");

        private final List<String> statements;

        Statistics(String... statements) {
            this.statements = List.of(statements);
        }
    }

    static Stream<Arguments> statisticsAndBatchSizes() {
        return Stream.of(Statistics.values())
                .flatMap(statistics -> Stream.of(1, 5, 20, 200).map(size -> Arguments.of(statistics, size)));
    }

    @ParameterizedTest
    @MethodSource("statisticsAndBatchSizes")
    void aBatchReadsOnlyTheRowsOfItsKeys(Statistics statistics, int size) throws SQLException {
        try (Connection connection = DriverManager.getConnection(SERVER.newDatabase())) {
            LockTable table = open(connection);
            for (String statement : statistics.statements) {
                Sql.update(connection, statement);
            }
            for (int round = 0; round < 15; round++) {
                contend(table, connection, Math.min(size, 20));
            }
            Sql.update(
                    connection,
                    "INSERT INTO lockonce_lock SELECT md5(n::text), '*', n, '', 1, 0, 0"
                            + " FROM generate_series(1, 20000) n");
            // Its first statement shows that the table has grown.
            contend(table, connection, 1);
            connection.setAutoCommit(false);
            long before = rowsRead(connection);

            contend(table, connection, size);

            assertThat(rowsRead(connection) - before).isBetween(1L, 60L * size);
        }
    }

    @Test
    void aLargeBatchFindsEveryKeyWhereIdsSortAsInDanish() throws SQLException {
        try (Connection connection = DriverManager.getConnection(SERVER.newDatabase())) {
            open(connection);
            Sql.update(connection, "CREATE COLLATION danish (provider = icu, locale = 'da')");
            Sql.update(connection, "ALTER TABLE lockonce_lock ALTER id TYPE VARCHAR(64) COLLATE danish");
            LockTable table = open(connection);
            List<Claim> claims = IntStream.iterate(0, i -> i + 1)
                    .mapToObj(i -> new Claim("key-" + i, "owner-" + i, Duration.ofSeconds(30)))
                    .filter(claim -> table.id(claim.key()).startsWith("aa"))
                    .limit(20)
                    .toList();

            send(table, connection, claims, AcquireBatch.Kind.TRY);

            assertThat(table.renew(connection, claims)).hasSameSizeAs(claims);
        }
    }

    private static LockTable open(Connection connection) throws SQLException {
        LockTable table =
                LockTable.open(connection, JdbcTables.of(SchemaMode.ALWAYS).ofLocks(), "lockonce");
        Sql.update(connection, "ALTER TABLE lockonce_lock SET (autovacuum_enabled = false)");
        return table;
    }

    /** Each of so many keys gets a holder and a waiter, which enters after it. */
    private static void contend(LockTable table, Connection connection, int keys) throws SQLException {
        List<Claim> holders = Stream.generate(LockTrial::newClaim).limit(keys).toList();
        List<Claim> waiters = holders.stream()
                .map(holder -> new Claim(holder.key(), "next-" + holder.owner(), holder.lease()))
                .toList();
        send(table, connection, holders, AcquireBatch.Kind.QUEUE);
        send(table, connection, waiters, AcquireBatch.Kind.QUEUE);
        table.renew(connection, holders);
        send(table, connection, holders, AcquireBatch.Kind.RELEASE);
        send(table, connection, waiters, AcquireBatch.Kind.REPEAT);
        send(table, connection, waiters, AcquireBatch.Kind.RELEASE);
    }

    private static void send(LockTable table, Connection connection, List<Claim> claims, AcquireBatch.Kind kind)
            throws SQLException {
        AcquireBatch.execute(
                table,
                connection,
                claims.stream()
                        .map(claim -> new AcquireBatch.Request(claim, kind))
                        .toList());
    }

    /** Counts what this transaction has read, from the table and from its index. */
    private static long rowsRead(Connection connection) throws SQLException {
        String sql = "SELECT pg_stat_get_xact_tuples_returned('lockonce_lock'::regclass)"
                + " + pg_stat_get_xact_tuples_returned('lockonce_lock_pkey'::regclass)";
        return Sql.query(connection, sql, (row, i) -> row.getLong(1)).get(0);
    }
}

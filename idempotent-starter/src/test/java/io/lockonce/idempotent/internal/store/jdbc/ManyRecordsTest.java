package io.lockonce.idempotent.internal.store.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.lockonce.idempotent.internal.store.RecordClaim;
import io.lockonce.internal.Digests;
import io.lockonce.internal.LeaseAnswer;
import io.lockonce.jdbc.Database;
import io.lockonce.jdbc.MigrationTool;
import io.lockonce.jdbc.PrimaryReads;
import io.lockonce.jdbc.SchemaMode;
import io.lockonce.jdbc.Sql;
import io.lockonce.jdbc.TableName;
import io.lockonce.jdbc.TableSetup;
import io.lockonce.test.server.DatabaseServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** What renewing and purging cost when there are many records. */
class ManyRecordsTest {

    @AutoClose
    private static final DatabaseServer POSTGRES = DatabaseServer.postgres();

    @AutoClose
    private static final DatabaseServer MARIADB = DatabaseServer.mariaDb();

    private static final TableSetup SETUP = new TableSetup(
            TableName.of(null, RecordTable.DEFAULT_NAME, "table"), SchemaMode.ALWAYS, MigrationTool.NONE);

    static Stream<String> databases() {
        return Stream.of(POSTGRES.newDatabase(), MARIADB.newDatabase(), "jdbc:h2:mem:many");
    }

    @ParameterizedTest
    @MethodSource("databases")
    void leasesAreRenewedTogetherWhileAnotherCallIsInItsTransaction(String url) throws SQLException {
        try (Connection connection = DriverManager.getConnection(url);
                Connection other = DriverManager.getConnection(url)) {
            RecordTable table = open(connection);
            List<RecordClaim> claims = new ArrayList<>();
            for (int i = 0; i < 250; i++) {
                claims.add(claim("call " + i, Duration.ofMinutes(i % 2 + 1)));
                table.insert(connection, claims.get(i));
            }
            Sql.update(connection, "UPDATE lockonce_idempotency SET lease_end = 1");
            table.complete(connection, claims.get(0).id(), claims.get(0).owner(), "", Duration.ofDays(1));
            Sql.update(
                    connection,
                    "UPDATE lockonce_idempotency SET owner_id = 'rival' WHERE id = ?",
                    claims.get(2).id());
            other.setAutoCommit(false);
            table.insert(other, claim("open", Duration.ofMinutes(1)));
            AtomicInteger statements = new AtomicInteger();

            assertThat(table.renew(counting(connection, statements), claims))
                    .hasSize(248)
                    .doesNotContain(claims.get(0).owner(), claims.get(2).owner());

            assertThat(statements).hasValueLessThan(10);
            assertThat(number(connection, "SELECT COUNT(*) FROM lockonce_idempotency WHERE lease_end > 1"))
                    .isEqualTo(248);
            assertThat(number(
                            connection,
                            "SELECT MAX(lease_end) - MIN(lease_end) FROM lockonce_idempotency WHERE lease_end > 1"))
                    .isBetween(30_000L, 90_000L);
        }
    }

    @Test
    void aLocalStepThatHasLockedItsRowDoesNotHoldUpTheRenewalOfAnother() throws SQLException {
        String url = POSTGRES.newDatabase();
        RecordClaim stepping = claim("stepping", Duration.ofMinutes(1));
        RecordClaim other = claim("other", Duration.ofMinutes(1));
        try (JdbcRecordStore store = new JdbcRecordStore(new DriverManagerDataSource(url), SETUP, Duration.ofDays(1));
                Connection step = DriverManager.getConnection(url)) {
            List.of(stepping, other).forEach(store::claim);
            Sql.update(step, "UPDATE lockonce_idempotency SET lease_end = 1");
            step.setAutoCommit(false);

            CompletionStage<List<LeaseAnswer>> answers = store.runLocalStep(stepping, () -> {
                Sql.update(step, "UPDATE lockonce_idempotency SET lease_end = 1 WHERE id = ?", stepping.id());
                CompletionStage<List<LeaseAnswer>> renewal = store.renew(List.of(other, stepping));
                await().until(() -> number(step, "SELECT MAX(lease_end) FROM lockonce_idempotency") > 1);
                step.commit();
                return renewal;
            });

            assertThat(answers.toCompletableFuture().join()).hasOnlyElementsOfType(LeaseAnswer.Extended.class);
        }
    }

    @Test
    void aPurgeReadsEachRowOnceWhileALongTransactionIsOpen() throws SQLException {
        String url = POSTGRES.newDatabase();
        try (Connection connection = DriverManager.getConnection(url);
                Connection report = DriverManager.getConnection(url)) {
            RecordTable table = open(connection);
            Sql.update(
                    connection,
                    "INSERT INTO lockonce_idempotency"
                            + " (id, format_version, owner_id, fingerprint, user_digest, expires_at)"
                            + " SELECT n, 2, '', '', '', n / 3 + n % 2 * " + RecordTable.LISTED
                            + " FROM generate_series(1, 10000) n");
            Sql.update(connection, "ANALYZE lockonce_idempotency");
            report.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            report.setAutoCommit(false);
            number(report, "SELECT 1");

            RecordPurge purge = null;
            for (int pass = 0; pass < 5; pass++) {
                purge = table.purge(connection).after(purge);
                while (purge.nextBatch(connection)) {
                    connection.setAutoCommit(true);
                }
            }

            connection.setAutoCommit(true);
            assertThat(number(connection, "SELECT COUNT(*) FROM lockonce_idempotency"))
                    .isZero();
            Sql.update(connection, "SELECT pg_stat_force_next_flush()");
            assertThat(number(
                            connection,
                            "SELECT idx_tup_read FROM pg_stat_user_indexes WHERE indexrelname LIKE '%expir%'"))
                    .isBetween(10_000L, 20_000L);
        }
    }

    private static RecordTable open(Connection connection) throws SQLException {
        String name = RecordTable.DEFAULT_NAME;
        Database database = Database.of(connection);
        RecordTable.require(database, name, SETUP, connection);
        return new RecordTable(
                database,
                name,
                NoWaitWrites.of(database, name, connection),
                new PrimaryReads(SETUP.name(), name, "expires_at"));
    }

    private static RecordClaim claim(String owner, Duration lease) {
        return new RecordClaim(Digests.hex("SHA-256", owner.getBytes(UTF_8)), owner, "-", "-", lease, true);
    }

    private static long number(Connection connection, String sql) throws SQLException {
        return Sql.query(connection, sql, (row, number) -> row.getLong(1)).get(0);
    }

    private static Connection counting(Connection connection, AtomicInteger statements) {
        ProxyFactory proxy = new ProxyFactory(Connection.class, (MethodInterceptor) call -> {
            statements.addAndGet(call.getMethod().getName().equals("prepareStatement") ? 1 : 0);
            return call.proceed();
        });
        proxy.setTarget(connection);
        return (Connection) proxy.getProxy();
    }
}

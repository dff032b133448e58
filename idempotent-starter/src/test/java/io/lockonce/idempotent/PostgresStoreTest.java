package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.lockonce.test.server.DatabaseServer;
import io.lockonce.test.server.Relay;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class PostgresStoreTest extends DatabaseContract {

    @AutoClose
    private static final DatabaseServer SERVER = DatabaseServer.postgres();

    @Override
    Map.Entry<Integer, String> newDatabase() {
        return Map.entry(SERVER.port(), SERVER.newDatabase());
    }

    @Test
    void oneTransactionCanHoldMoreCallsThanTheServerHasLocks() {
        try (RunningApplication instance =
                new RunningApplication(List.of("spring.datasource.url=" + SERVER.newDatabase()))) {
            Long locks = instance.transaction().execute(transaction -> {
                IntStream.range(0, 600)
                        .forEach(i -> instance.template.execute(
                                IdempotencyRequest.ofKey("import", "row " + i), Integer.class, () -> i));
                return instance.jdbc.queryForObject(
                        "SELECT COUNT(*) FROM pg_locks WHERE locktype = 'advisory'", Long.class);
            });

            assertThat(locks).isEqualTo(256);
        }
    }

    @Test
    void aStatementThatFailedAndWasCaughtIsNotTakenForAnOutage() {
        try (RunningApplication instance =
                new RunningApplication(List.of("spring.datasource.url=" + SERVER.newDatabase()))) {
            assertThatThrownBy(() -> instance.template.execute(
                            IdempotencyRequest.ofKey("pay", "1"),
                            Boolean.class,
                            () -> catchThrowable(() -> instance.jdbc.execute("SELECT 1 / 0")) != null))
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContaining("was caught");
        }
    }

    @Test
    void aFirstCallAndAReplayEachAddTwoStatementsToTheCallersTransaction() {
        try (Relay relay = new Relay();
                RunningApplication instance = new RunningApplication(List.of("spring.datasource.url="
                        + SERVER.newDatabase().replace(":" + SERVER.port(), ":" + relay.route(SERVER.port()))))) {
            List<Integer> statements = instance.transaction().execute(transaction -> instance.roundTrips(relay));
            assertThat(statements).containsExactly(2, 2);
        }
    }
}

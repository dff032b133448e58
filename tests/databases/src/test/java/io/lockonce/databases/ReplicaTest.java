package io.lockonce.databases;

import static io.lockonce.databases.App.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.lockonce.databases.SplittingDataSource.Split;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.KeyState;
import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import java.sql.SQLException;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Reads that go to a replica which is behind. */
@ExtendWith(Server.Shutdown.class)
class ReplicaTest {

    private static final String POSTGRES = App.withTables(Server.POSTGRES);
    private static final String MARIADB = App.withTables(Server.MARIADB);

    @ParameterizedTest
    @CsvSource({"MARIADB, OUTSIDE_TRANSACTIONS", "POSTGRES, UNTIL_THE_TRANSACTION_WRITES"})
    void freeLocksAreGrantedAndDuplicatesReplay(Server server, Split split) throws SQLException {
        String url = server == Server.POSTGRES ? POSTGRES : MARIADB;
        IdempotencyRequest request = IdempotencyRequest.ofKey("pay", "1").transactional(false);
        try (SplittingDataSource source = new SplittingDataSource(url, split).fallBehind();
                App app = App.of(App.Work.class).on(source).start()) {
            for (int i = 0; i < 20; i++) {
                assertThat(app.work().locked("free " + i, () -> {})).isNotEmpty();
            }

            assertThat(app.work().leased("a", () -> {})).isEqualTo(app.work().leased("a", () -> {}));
            app.records().execute(request, String.class, () -> {
                assertThat(app.records().lookUp(request)).isEqualTo(KeyState.RUNNING);
                return "paid";
            });
            assertThat(app.records().lookUp(request)).isEqualTo(KeyState.COMPLETED);
        }
    }

    @Test
    void aReplicaThatFallsBehindAfterStartUpIsNoticed() throws SQLException {
        try (SplittingDataSource source = new SplittingDataSource(POSTGRES, Split.OUTSIDE_TRANSACTIONS);
                App app = App.of(App.Work.class).on(source).start()) {
            source.fallBehind();

            assertThat(app.work().locked("late", () -> {})).isNotEmpty();
            assertThat(app.work().leased("late", () -> {})).isEqualTo(app.work().leased("late", () -> {}));
        }
    }

    @Test
    void aReplicaDoesNotConfirmALeaseThatThePrimaryHasLost() throws SQLException {
        try (SplittingDataSource source = new SplittingDataSource(POSTGRES, Split.OUTSIDE_TRANSACTIONS);
                App app = App.of(App.Work.class)
                        .on(source)
                        .set("lockonce.lock.interrupt-on-loss=false")
                        .start()) {
            LockHandle lock = app.locks().acquire(LockRequest.of("lost").leaseTime(Duration.ofSeconds(3)));
            // The replica's row would look alive for ever.
            Server.operator(POSTGRES).update("UPDATE lockonce_lock SET expires_at = expires_at + 3600000");
            source.fallBehind();
            Server.operator(POSTGRES).update("DELETE FROM lockonce_lock");

            try {
                eventually().until(() -> !lock.isHeld());
            } finally {
                catchThrowable(lock::close);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"lockonce.idempotent.store=local", "lockonce.lock.backend=local"})
    void whereNoReadReachesThePrimaryStartUpSaysSo(String otherStore) throws SQLException {
        try (SplittingDataSource source = new SplittingDataSource(MARIADB, Split.ALL).fallBehind()) {
            assertThat(App.of(App.Work.class).on(source).set(otherStore).failure())
                    .contains("replica", "primary");
        }
    }

    @Test
    void whereThatBeginsLaterTheLocksErrorSaysSo() throws SQLException {
        try (SplittingDataSource source = new SplittingDataSource(MARIADB, Split.ALL);
                App app = App.of(App.Work.class).on(source).start()) {
            source.fallBehind();

            assertThatThrownBy(() -> app.work().locked("unseen", () -> {}))
                    .isInstanceOf(LockBackendException.class)
                    .hasMessageContaining("replica");
        }
    }
}

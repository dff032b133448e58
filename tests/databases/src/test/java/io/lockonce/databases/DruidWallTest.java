package io.lockonce.databases;

import static io.lockonce.databases.App.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.alibaba.druid.pool.DruidDataSource;
import com.alibaba.druid.wall.WallFilter;
import io.lockonce.idempotent.IdempotencyInProgressException;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotentCall;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.idempotent.IdempotentVersion;
import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.StateMachine;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTimeoutException;
import io.lockonce.lock.jdbc.Fence;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

/** Druid's SQL firewall, at its defaults, accepts every statement. */
@ExtendWith(Server.Shutdown.class)
class DruidWallTest {

    static class Orders {

        @Bean
        static StateMachine<String> order() {
            return StateMachine.builder("order", String.class)
                    .table("orders")
                    .allowFromNoRow("CREATED")
                    .allow("CREATED", "PAID")
                    .build();
        }

        @IdempotentTransition(machine = "order", id = "#id", to = "#to", onSkip = "false")
        boolean move(String id, String to) {
            return true;
        }

        @IdempotentVersion(table = "orders", id = "#id", newer = "#version", onSkip = "false")
        boolean edit(String id, int version) {
            return true;
        }
    }

    @Nested
    class OnMariaDb extends Contract {
        OnMariaDb() {
            super(Server.MARIADB);
        }
    }

    @Nested
    class OnPostgres extends Contract {
        OnPostgres() {
            super(Server.POSTGRES);
        }

        @Test
        void aCallCanBeAborted() {
            IdempotencyRequest request = newRequest();

            assertThatThrownBy(() -> app.records()
                            .execute(
                                    request,
                                    Boolean.class,
                                    () -> elsewhere(() -> app.records().abort(request))))
                    .isInstanceOf(RuntimeException.class);

            assertThat(app.records().execute(request, String.class, () -> "again"))
                    .isEqualTo("again");
        }
    }

    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    abstract static class Contract {

        @AutoClose
        final App app = App.of(App.Work.class, Orders.class);

        private final DruidDataSource pool = new DruidDataSource();

        @AutoClose("shutdownNow")
        private final ExecutorService threads = Executors.newCachedThreadPool();

        Contract(Server server) {
            pool.setUrl(server.newDatabase());
        }

        @BeforeAll
        void start() throws SQLException {
            pool.setFilters("stat,wall");
            pool.setMaxActive(12);
            new JdbcTemplate(pool)
                    .execute("CREATE TABLE orders (id VARCHAR(40) PRIMARY KEY, status VARCHAR(20), version INT"
                            + " DEFAULT 0)");
            app.on(pool).set("lockonce.idempotent.jdbc.purge-interval=100ms").start();
        }

        @AfterEach
        void nothingWasDenied() throws SQLException {
            assertThat(pool.unwrap(WallFilter.class).getProvider().getBlackList())
                    .isEmpty();
        }

        @Test
        void aConcurrentDuplicateSeesTheRunningCallAndThenReplays() {
            IdempotencyRequest request = newRequest();

            app.records().execute(request, String.class, () -> {
                assertThat(elsewhere(() -> app.records().lookUp(request))).isEqualTo(KeyState.RUNNING);
                assertThatThrownBy(() -> elsewhere(() -> app.records()
                                .execute(request.waitTime(Duration.ofMillis(200)), String.class, () -> "second")))
                        .hasCauseInstanceOf(IdempotencyInProgressException.class);
                return "first";
            });

            assertThat(app.records().execute(request, String.class, () -> "third"))
                    .isEqualTo("first");
        }

        @Test
        void callsAreRecordedUnderALeaseAndInASnapshot() {
            TransactionTemplate snapshot = app.transaction();
            snapshot.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ);

            String inSnapshot = snapshot.execute(transaction -> app.work().once("a", () -> {}));
            String leased = app.work().leased("a", () -> {});

            assertThat(snapshot.<String>execute(transaction -> app.work().once("a", () -> {})))
                    .isEqualTo(inSnapshot);
            assertThat(app.work().leased("a", () -> {})).isEqualTo(leased);
        }

        @Test
        void aCallWithStepsIsListedResumedAndInTheEndPurged() {
            IdempotencyRequest request = newRequest().transactional(false);
            Runnable failsAfterAStep =
                    () -> assertThatThrownBy(() -> app.records().execute(request, String.class, () -> {
                                throw new IllegalStateException(IdempotentCall.current()
                                        .local(
                                                "reserve",
                                                String.class,
                                                () -> UUID.randomUUID().toString()));
                            }))
                            .hasMessageMatching("[0-9a-f-]{36}");
            failsAfterAStep.run();
            failsAfterAStep.run();
            assertThat(app.records().unknownOutcomes(null, Duration.ZERO, null, 10))
                    .hasSize(1);

            assertThat(app.jdbc()
                            .update(
                                    "UPDATE lockonce_idempotency SET expires_at = expires_at - ? WHERE lease_end = 0",
                                    Duration.ofDays(9).toMillis()))
                    .isOne();

            assertThat(app.records().lookUp(request)).isEqualTo(KeyState.ABSENT);
            await().until(() -> app.jdbc()
                            .queryForObject(
                                    "SELECT COUNT(*) FROM lockonce_idempotency WHERE lease_end = 0", Integer.class)
                    == 0);
        }

        @Test
        void aKeyWhoseRecordHasExpiredRunsAgain() {
            IdempotencyRequest request = newRequest();
            app.records().execute(request, String.class, () -> "first");

            // In one transaction, so that the purge cannot delete the row first.
            TransactionTemplate readCommitted = app.transaction();
            readCommitted.setIsolationLevel(TransactionDefinition.ISOLATION_READ_COMMITTED);
            String again = readCommitted.execute(transaction -> {
                app.jdbc().update("UPDATE lockonce_idempotency SET expires_at = 1");
                return app.records().execute(request, String.class, () -> "again");
            });

            assertThat(again).isEqualTo("again");
        }

        @Test
        void expiredRecordsArePurged() {
            app.records().execute(newRequest(), String.class, () -> "first");
            app.jdbc().update("UPDATE lockonce_idempotency SET expires_at = 1");

            eventually().until(() -> app.rows("lockonce_idempotency") == 0);
        }

        @Test
        void aLockIsHeldRenewedAndFenced() {
            LockRequest request = LockRequest.of("stock").leaseTime(Duration.ofSeconds(3));
            String expiry = "SELECT MAX(expires_at) FROM lockonce_lock WHERE token > 0";

            app.locks().execute(request, lock -> {
                long first = app.jdbc().queryForObject(expiry, Long.class);
                app.transaction()
                        .executeWithoutResult(
                                transaction -> app.bean(Fence.class).check(lock));
                assertThatThrownBy(() -> elsewhere(
                                () -> app.locks().execute(request.waitTime(Duration.ofMillis(100)), LockHandle::key)))
                        .hasCauseInstanceOf(LockTimeoutException.class);
                eventually().until(() -> app.jdbc().queryForObject(expiry, Long.class) > first);
                return true;
            });

            eventually().until(() -> app.rows("lockonce_lock") == 0);
        }

        @Test
        void manyKeysAreLockedAtOnce() {
            List<String> keys =
                    IntStream.range(0, 500).mapToObj(i -> "item-" + i).toList();

            assertThat(app.locks().<List<String>, RuntimeException>execute(LockRequest.of(keys), LockHandle::keys))
                    .hasSameSizeAs(keys);

            eventually().until(() -> app.rows("lockonce_lock") == 0);
        }

        @Test
        void statesAndVersionsChange() {
            Orders orders = app.bean(Orders.class);

            assertThat(orders.move("1", "CREATED")).isTrue();
            assertThat(orders.move("1", "PAID")).isTrue();
            assertThat(orders.move("1", "PAID")).isFalse();
            assertThat(orders.edit("1", 5)).isTrue();
            assertThat(orders.edit("1", 4)).isFalse();
        }

        static IdempotencyRequest newRequest() {
            return IdempotencyRequest.ofKey("pay", UUID.randomUUID().toString());
        }

        <T> T elsewhere(Supplier<T> task) {
            return CompletableFuture.supplyAsync(task, threads).join();
        }
    }
}

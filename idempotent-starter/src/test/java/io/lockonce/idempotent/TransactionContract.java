package io.lockonce.idempotent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.spring.DistributedLock;
import java.io.IOException;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** What holds for records in the transaction. */
abstract class TransactionContract extends RemoteStoreContract {

    static class Stock {
        private final JdbcTemplate jdbc;

        Stock(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        int left() {
            return jdbc.queryForObject("SELECT units FROM stock", Integer.class);
        }

        @DistributedLock(name = "stock")
        @Transactional
        boolean take() {
            int left = left();
            return left > 0 && jdbc.update("UPDATE stock SET units = ?", left - 1) == 1;
        }
    }

    static class Checkout {
        private final Stock stock;

        Checkout(Stock stock) {
            this.stock = stock;
        }

        @Idempotent(name = "checkout", key = "#order")
        boolean buy(int order) {
            return stock.left() > 0 && stock.take();
        }
    }

    @Test
    void aFailureRollsBackTheWritesWithTheRecord() {
        first.template.execute(request(), String.class, () -> {
            first.act(key);
            return "declined";
        });
        assertThatThrownBy(() -> first.template.execute(request(), String.class, () -> {
                    throw new IOException(first.act(key));
                }))
                .isInstanceOf(IOException.class);

        assertThat(first.effects(key)).isZero();
    }

    @Test
    void aWaitingDuplicateHoldsNoConnection() {
        Held held = hold(first, request());
        CompletableFuture<String> duplicate = waiting(() -> run(second));
        List<Integer> samples = new ArrayList<>();

        eventually().until(() -> samples.add(second.activeConnections()) && samples.size() == 50);

        // It borrows one for a moment each time it asks.
        assertThat(samples).filteredOn(active -> active == 0).hasSizeGreaterThan(25);
        assertThat(held.finish()).isEqualTo(duplicate.join());
    }

    @ParameterizedTest
    @ValueSource(ints = {Connection.TRANSACTION_READ_COMMITTED, Connection.TRANSACTION_REPEATABLE_READ})
    void aDuplicateInsideALargerTransactionReplaysALaterCommitAndLeavesItUsable(int isolation) {
        TransactionTemplate larger = second.transaction();
        larger.setIsolationLevel(isolation);
        Held held = hold(first, request());

        String result = larger.execute(transaction -> {
            second.act(key);
            assertThat(second.effects(key)).isOne();
            second.jdbc.queryForObject("SELECT COUNT(*) FROM lockonce_idempotency", Long.class);
            assertThatThrownBy(() -> run(second, request().waitTime(Duration.ZERO)))
                    .isInstanceOf(IdempotencyInProgressException.class);
            held.finish();
            String replayed = run(second);
            second.act(key);
            return replayed;
        });

        assertThat(result).isEqualTo("held");
        assertThat(first.effects(key)).isEqualTo(2);
    }

    @Test
    void twoDuplicatesInSnapshotsThatWaitOnARollbackRunOnce() {
        TransactionTemplate snapshot = second.transaction();
        snapshot.setIsolationLevel(Connection.TRANSACTION_REPEATABLE_READ);
        Held held = hold(first, request());
        Supplier<String> duplicate = () -> {
            try {
                return snapshot.execute(transaction -> run(second));
            } catch (ConcurrencyFailureException deadlockVictim) {
                return snapshot.execute(transaction -> run(second));
            }
        };
        CompletableFuture<String> one = waiting(duplicate);
        CompletableFuture<String> other = waiting(duplicate);

        held.fail();

        assertThat(one.join()).isEqualTo(other.join());
        assertThat(first.effects(key)).isOne();
    }

    @Test
    void aReadBeforeTheLockDoesNotOversell() {
        first.jdbc.execute("CREATE TABLE stock (units INT)");
        first.jdbc.update("INSERT INTO stock VALUES (20)");
        try (RunningApplication shop = new RunningApplication(
                Stream.concat(
                                settings(port -> port).stream(),
                                Stream.of("spring.datasource.hikari.maximum-pool-size=40"))
                        .toList(),
                Stock.class,
                Checkout.class)) {
            List<CompletableFuture<Boolean>> orders = IntStream.range(0, 40)
                    .mapToObj(order -> inBackground(
                            () -> shop.context.getBean(Checkout.class).buy(order)))
                    .toList();

            assertThat(orders.stream().filter(CompletableFuture::join)).hasSize(20);
        }
    }

    @Test
    void aStormOfDuplicatesInCallersTransactionsKeepsOnlyAFewConnections() {
        assertOnlySomeWait(
                8,
                3,
                () -> first.transaction().execute(open -> run(first, request().waitTime(Duration.ofMinutes(5)))));
    }

    @Test
    void aCallFromAnAfterCommitListenerIsRecorded() {
        first.transaction()
                .executeWithoutResult(transaction ->
                        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                            @Override
                            public void afterCompletion(int status) {
                                run(first);
                                assertThat(inBackground(() -> second.effects(key))
                                                .join())
                                        .isOne();
                                first.template.execute(IdempotencyRequest.ofKey("seen", key), Void.class, () -> null);
                            }
                        }));

        assertThat(second.template.lookUp(IdempotencyRequest.ofKey("seen", key)))
                .isEqualTo(KeyState.COMPLETED);
    }

    @Test
    void instancesPurgeExpiredRowsTogetherAndPassOverOneInUse() {
        String kept = run(first);
        first.transaction()
                .executeWithoutResult(transaction -> IntStream.range(0, 1_200)
                        .forEach(i -> first.template.execute(
                                IdempotencyRequest.ofKey(key, "brief " + i).retention(Duration.ofMillis(100)),
                                String.class,
                                () -> "purge me")));
        Held reused = hold(first, IdempotencyRequest.ofKey(key, "brief 0"));
        String count = "SELECT COUNT(*) FROM lockonce_idempotency WHERE result = ?";
        byte[] stored = "OBJECT 0\n\n\"purge me\"\n".getBytes(UTF_8);
        assertThat(first.jdbc.queryForObject(count, Long.class, (Object) stored))
                .isEqualTo(1_200);

        try (RunningApplication one = start(port -> port, "lockonce.idempotent.jdbc.purge-interval=100ms");
                RunningApplication other = start(port -> port, "lockonce.idempotent.jdbc.purge-interval=100ms")) {
            eventually().until(() -> first.jdbc.queryForObject(count, Long.class, (Object) stored) == 1);
        }

        assertThat(reused.finish()).isEqualTo(run(second, IdempotencyRequest.ofKey(key, "brief 0")));
        assertThat(run(second)).isEqualTo(kept);
    }

    @Test
    void aRecordInALaterFormatIsNeitherReplayedNorReplaced() {
        first.template.execute(request(), String.class, () -> key);
        byte[] stored = ("OBJECT 0\n\n\"" + key + "\"\n").getBytes(UTF_8);
        first.jdbc.update("UPDATE lockonce_idempotency SET format_version = 3 WHERE result = ?", (Object) stored);

        assertThatThrownBy(() -> run(second)).hasMessageContaining("later release");
    }

    @Test
    void aCallThatFailsInAnAfterCommitCallbackLeavesNothing() {
        first.transaction()
                .executeWithoutResult(transaction ->
                        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                            @Override
                            public void afterCommit() {
                                first.template.execute(request(), String.class, () -> {
                                    first.act(key);
                                    return "declined";
                                });
                            }
                        }));

        assertThat(first.effects(key)).isZero();
        assertThat(second.template.lookUp(request())).isEqualTo(KeyState.ABSENT);
    }
}

package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.lockonce.test.server.DatabaseServer;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.server.ResponseStatusException;

class RecordForTest extends StoreFixture {

    @AutoClose
    private static final DatabaseServer SERVER = DatabaseServer.postgres();

    private static final AtomicInteger RUNS = new AtomicInteger();

    private final String database = SERVER.newDatabase();

    static class Declined extends RuntimeException {
        private static final long serialVersionUID = 1;

        final BigDecimal amount;

        Declined(BigDecimal amount) {
            super("Declined", new SQLException("a secret"));
            this.amount = amount;
        }
    }

    static class Stolen extends Declined {
        private static final long serialVersionUID = 1;

        final String card = "**42";

        Stolen() {
            super(new BigDecimal("1.50"));
        }

        @Override
        public String getMessage() {
            return super.getMessage() + ": " + card + " is stolen";
        }
    }

    static class Payments {
        @Autowired
        JdbcTemplate jdbc;

        @Idempotent(name = "audited", key = "#id", recordFor = Declined.class)
        @Transactional(noRollbackFor = Declined.class)
        public void audited(String id) {
            jdbc.update("INSERT INTO effect VALUES (?)", id);
            throw new Stolen();
        }

        @Idempotent(name = "later", key = "#id", transactional = false, recordFor = Declined.class)
        public CompletableFuture<String> later(String id) {
            return CompletableFuture.supplyAsync(() -> {
                RUNS.incrementAndGet();
                throw new Stolen();
            });
        }
    }

    static class ListsSqlException {
        @Idempotent(name = "pay", key = "#id", recordFor = SQLException.class)
        public void pay(String id) {}
    }

    @Override
    List<String> settings(IntUnaryOperator ports) {
        return List.of("spring.datasource.url=" + database);
    }

    @BeforeEach
    void resetRuns() {
        RUNS.set(0);
    }

    private Throwable failing(RunningApplication on, IdempotencyRequest request, Supplier<Throwable> failure) {
        return catchThrowable(() -> on.template.execute(request, String.class, () -> {
            RUNS.incrementAndGet();
            on.act(key);
            throw failure.get();
        }));
    }

    static Stream<Throwable> exceptions() {
        return Stream.of(
                new Declined(BigDecimal.TEN),
                new Stolen(),
                new IllegalArgumentException("no such card"),
                new IllegalArgumentException((String) null),
                new ResponseStatusException(HttpStatus.PAYMENT_REQUIRED, "no funds"));
    }

    @ParameterizedTest
    @MethodSource("exceptions")
    void aDuplicateGetsTheSameExceptionAndTheWritesAreRolledBack(Throwable thrown) {
        IdempotencyRequest request =
                request().recordFor(Declined.class, IllegalArgumentException.class, ResponseStatusException.class);

        assertThat(failing(first, request, () -> thrown)).isSameAs(thrown);
        Throwable replayed = failing(second, request, () -> thrown);

        assertThat(RUNS).hasValue(1);
        assertThat(first.effects(key)).isZero();
        assertThat(replayed)
                .hasSameClassAs(thrown)
                .hasMessage(thrown.getMessage())
                .hasNoCause();
        if (thrown instanceof Declined declined) {
            assertThat(((Declined) replayed).amount).isEqualTo(declined.amount);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void racingDuplicatesRunOnceAndTheRecordCanBeForgotten(boolean transactional) {
        IdempotencyRequest request = request().transactional(transactional).recordFor(Declined.class);

        List<CompletableFuture<Throwable>> calls = IntStream.range(0, 16)
                .mapToObj(i -> inBackground(() -> failing(i % 2 == 0 ? first : second, request, Stolen::new)))
                .toList();

        assertThat(calls).extracting(CompletableFuture::join).hasOnlyElementsOfType(Stolen.class);
        assertThat(RUNS).hasValue(1);
        assertThat(failing(first, request.payload("other"), Stolen::new))
                .isInstanceOf(IdempotencyConflictException.class);
        assertThat(second.template.lookUp(request)).isEqualTo(KeyState.COMPLETED);
        assertThat(second.template.forget(request)).isTrue();
        assertThat(run(first, request)).isEqualTo(run(second, request));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void itOutlastsTheRollbackOfACallersTransaction(boolean transactional) {
        IdempotencyRequest request = request().transactional(transactional).recordFor(Declined.class);

        first.transaction().executeWithoutResult(open -> {
            failing(first, request, Stolen::new);
            open.setRollbackOnly();
        });

        assertThat(failing(second, request, Stolen::new)).isInstanceOf(Stolen.class);
        assertThat(RUNS).hasValue(1);
    }

    @Test
    void aCallerWhoseSnapshotIsOlderThanTheExceptionGetsItToo() {
        IdempotencyRequest request = request().recordFor(Declined.class);
        TransactionTemplate snapshot = first.transaction();
        snapshot.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ);

        snapshot.executeWithoutResult(open -> {
            first.effects(key);
            inBackground(() -> failing(second, request, Stolen::new)).join();
            assertThat(failing(first, request, Stolen::new)).isInstanceOf(Stolen.class);
            open.setRollbackOnly();
        });

        assertThat(RUNS).hasValue(1);
    }

    @Test
    void otherExceptionsAndLockoncesOwnAreNotRecorded() {
        failing(first, request().recordFor(Declined.class), () -> new IllegalStateException(new Stolen()));
        failing(first, request().recordFor(RuntimeException.class), () -> new IdempotencyStoreException("down", null));

        assertThat(second.template.lookUp(request())).isEqualTo(KeyState.ABSENT);
    }

    @Test
    void theAnnotationRecordsACommitDespiteTheExceptionAndAFailedFuture() {
        try (RunningApplication app = new RunningApplication(settings(port -> port), Payments.class)) {
            Payments payments = app.context.getBean(Payments.class);
            for (int i = 0; i < 2; i++) {
                assertThatThrownBy(() -> payments.audited(key)).isInstanceOf(Stolen.class);
                assertThatThrownBy(payments.later(key)::join).hasCauseInstanceOf(Stolen.class);
            }

            assertThat(app.effects(key)).isOne();
            assertThat(RUNS).hasValue(1);
        }
    }

    @Test
    void anExceptionThatCannotBeReplayedFailsStartUp() {
        assertThatThrownBy(() -> new RunningApplication(settings(port -> port), ListsSqlException.class))
                .hasStackTraceContaining("recordFor covers java.sql.SQLException, whose fields cannot be read");
    }

    @Test
    void stepsInTheCallsOwnTransactionNameTheCure() {
        assertThatThrownBy(() -> first.template.execute(request(), Object.class, IdempotentCall::current))
                .hasMessageContaining("Set transactional = false");
    }
}

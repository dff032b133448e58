package io.lockonce.idempotent;

import static io.lockonce.idempotent.Status.CANCELLED;
import static io.lockonce.idempotent.Status.DELIVERED;
import static io.lockonce.idempotent.Status.PAID;
import static io.lockonce.idempotent.Status.SHIPPED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** State machines on one database. */
abstract class TransitionContract extends RowFixture {
    private final StateMachine<Status> machine = Status.machine("orders")
            .idColumn("Order_No")
            .where("deleted", false)
            .build();
    private static final StateMachine<String> TCC = StateMachine.builder("tcc", String.class)
            .table("branch")
            .allowFromNoRow("TRIED")
            .allow("TRIED", "CONFIRMED")
            .allow("TRIED", "CANCELLED")
            .rememberFromNoRow("CANCELLED")
            .versionColumn("version")
            .where("kind", "stock")
            .build();

    static class Branches {
        @Bean
        static StateMachine<String> tcc() {
            return TCC;
        }

        @Transactional(isolation = Isolation.REPEATABLE_READ)
        @IdempotentTransition(machine = "tcc", id = "#id", to = "#to")
        void phase(String id, String to, Runnable work) {
            work.run();
        }

        @Idempotent(name = "cancel", key = "#id")
        @IdempotentTransition(machine = "tcc", id = "#id", to = "CANCELLED", onSkip = "'declined'")
        String cancel(String id) {
            return "cancelled";
        }
    }

    static class Phases {
        @Bean
        static StateMachine<String> loose() {
            return by("loose");
        }

        static StateMachine<String> by(String idColumn) {
            return StateMachine.builder("phase", String.class)
                    .table("phase")
                    .idColumn(idColumn)
                    .allowFromNoRow("TRIED")
                    .build();
        }
    }

    @BeforeAll
    void createTable() {
        first.jdbc.execute("CREATE TABLE branch (id VARCHAR(50) PRIMARY KEY, status VARCHAR(20), kind VARCHAR(9) NOT"
                + " NULL, version INT)");
        first.jdbc.execute("CREATE TABLE orders (tenant INT DEFAULT 1, order_no VARCHAR(40), status VARCHAR(20) DEFAULT"
                + " 'CREATED', deleted BOOLEAN DEFAULT FALSE, PRIMARY KEY (order_no, tenant))");
    }

    @BeforeEach
    void createOrder() {
        first.jdbc.update("INSERT INTO orders (order_no) VALUES (?)", key);
    }

    private TransitionRequest<Status> to(Status target) {
        return TransitionRequest.of(machine, key, target);
    }

    private Verdict send(Status target) {
        return first.template.transition(to(target), () -> first.act(key)).verdict();
    }

    private Verdict phase(RunningApplication on, String id, String target) {
        return on.template
                .transition(TransitionRequest.of(TCC, id, target), () -> on.act(id))
                .verdict();
    }

    private String branch(String id) {
        return first.jdbc.queryForObject("SELECT CONCAT(status, version) FROM branch WHERE id = ?", String.class, id);
    }

    private String status() {
        return first.jdbc.queryForObject(
                "SELECT status FROM orders WHERE order_no = ? AND tenant = 1", String.class, key);
    }

    private int set(String assignment) {
        return first.jdbc.update("UPDATE orders SET " + assignment + " WHERE order_no = ?", key);
    }

    @Test
    void anEarlyEventIsRefusedAndAppliedLaterAndALateOneIsSkipped() {
        assertThatThrownBy(() -> send(SHIPPED))
                .isInstanceOf(EarlyTransitionException.class)
                .hasMessageContainingAll("CREATED", "SHIPPED");

        assertThat(Stream.of(PAID, PAID, SHIPPED, PAID).map(this::send))
                .containsExactly(Verdict.APPLY, Verdict.REPEAT, Verdict.APPLY, Verdict.LATE);
        assertThat(status()).isEqualTo("SHIPPED");
        assertThat(first.effects(key)).isEqualTo(2);
    }

    @Test
    void aTryInsertsTheRowAndRepeatsOfEveryPhaseAreSkipped() {
        assertThatThrownBy(() -> phase(first, key, "CONFIRMED")).isInstanceOf(MissingRowException.class);

        assertThat(Stream.of("TRIED", "TRIED", "CONFIRMED", "CONFIRMED", "TRIED")
                        .map(to -> phase(first, key, to)))
                .containsExactly(Verdict.APPLY, Verdict.REPEAT, Verdict.APPLY, Verdict.REPEAT, Verdict.LATE);
        assertThatThrownBy(() -> phase(first, key, "CANCELLED")).isInstanceOf(ConflictingTransitionException.class);
        assertThat(first.effects(key)).isEqualTo(2);
        assertThat(branch(key)).isEqualTo("CONFIRMED1");
    }

    @Test
    void aCancelBeforeItsTryIsRememberedAndTheTryIsRefused() {
        assertThat(phase(first, key, "CANCELLED")).isEqualTo(Verdict.REMEMBERED);

        assertThat(phase(second, key, "CANCELLED")).isEqualTo(Verdict.REPEAT);
        assertThatThrownBy(() -> phase(second, key, "TRIED")).isInstanceOf(ConflictingTransitionException.class);
        assertThat(first.effects(key)).isZero();
    }

    @Test
    void aTryThatFailedLeavesNothingToCancel() {
        first.template.transition(
                TransitionRequest.of(TCC, key, "TRIED").failureWhen(any -> true), () -> first.act(key));

        Verdict cancelled = first.transaction().execute(transaction -> phase(first, key, "CANCELLED"));

        assertThat(cancelled).isEqualTo(Verdict.REMEMBERED);
        assertThat(branch(key)).isEqualTo("CANCELLED0");
    }

    @Test
    void aTryMayInsertTheRowItselfButNoPhaseMayDeleteIt() {
        first.template.transition(
                TransitionRequest.of(TCC, key, "TRIED"),
                () -> first.jdbc.update("INSERT INTO branch (id, kind) VALUES (?, 'stock')", key));

        assertThatThrownBy(() -> first.template.transition(
                        TransitionRequest.of(TCC, key, "CANCELLED"),
                        () -> first.jdbc.update("DELETE FROM branch WHERE id = ?", key)))
                .hasMessageContaining("would start it again");
        assertThat(branch(key)).isEqualTo("TRIED1");
    }

    @Test
    void whenTriesAndCancelsRaceBothRunOnceOrNeitherRuns() {
        for (int round = 0; round < 10; round++) {
            String id = key + round;
            int shift = round;

            List<Verdict> verdicts = atOnce((on, i) -> {
                try {
                    return phase(on, id, (i / 2 + shift) % 2 == 0 ? "TRIED" : "CANCELLED");
                } catch (ConflictingTransitionException e) {
                    return Verdict.CONFLICT;
                }
            });

            assertThat(first.effects(id)).isEqualTo(verdicts.contains(Verdict.REMEMBERED) ? 0 : 2);
            assertThat(branch(id)).startsWith("CANCELLED");
        }
    }

    @Test
    void atRepeatableReadNewRowsDoNotDeadlockAndRivalsStillTakeTurns() {
        try (RunningApplication app = new RunningApplication(settings(port -> port), Branches.class)) {
            Branches branches = app.context.getBean(Branches.class);
            Phaser allRunning = new Phaser(8);

            atOnce((on, i) -> {
                branches.phase(key + i, "TRIED", allRunning::arriveAndAwaitAdvance);
                return i;
            });
            atOnce((on, i) -> {
                branches.phase(key, "CANCELLED", () -> app.act(key));
                return i;
            });
            branches.cancel(key + "-");

            assertThat(app.effects(key)).isZero();
            assertThat(Stream.of(key, key + "-").map(this::branch)).containsOnly("CANCELLED0");
        }
    }

    @Test
    void aMachineThatStartsWithNoRowNeedsAUniqueIndexOnItsId() {
        first.jdbc.execute("CREATE TABLE phase (id INT DEFAULT 1 PRIMARY KEY, status VARCHAR(9), tenant INT, loose INT,"
                + " sound INT, UNIQUE (loose, status), UNIQUE (loose, id), UNIQUE (tenant, sound))");
        first.jdbc.execute("CREATE INDEX phase_loose ON phase (loose)");
        TransitionRequest<String> loose = TransitionRequest.of(Phases.loose(), 1, "TRIED");
        TransitionRequest<String> sound = TransitionRequest.of(Phases.by("sound"), 1, "TRIED");

        assertThatThrownBy(() -> new RunningApplication(settings(port -> port), Phases.class).close())
                .hasMessageContaining("Create a unique index on");
        assertThatThrownBy(() -> first.template.transition(loose, () -> 1))
                .hasMessageContaining("Create a unique index on");
        assertThat(first.template.transition(sound, () -> 1).verdict()).isEqualTo(Verdict.APPLY);
    }

    @Test
    void aVersionColumnRisesWithEachTransitionFromNullAndPastAClockThatIsAhead() {
        first.jdbc.execute("CREATE TABLE stamped (id INT PRIMARY KEY, status VARCHAR(9), number INT, changed "
                + (isMySql() ? "DATETIME" : "TIMESTAMP(0)") + ")");
        first.jdbc.execute("INSERT INTO stamped VALUES (1, 'CREATED', NULL, '2200-01-01 00:00:00')");

        first.template.transition(
                TransitionRequest.of(
                        Status.machine("stamped").versionColumn("number").build(), 1, PAID),
                () -> 1);
        first.template.transition(
                TransitionRequest.of(
                        Status.machine("stamped").versionColumn("changed").build(), 1, SHIPPED),
                () -> 1);

        assertThat(first.jdbc.queryForObject(
                        "SELECT number FROM stamped WHERE changed > '2200-01-01 00:00:00'", Integer.class))
                .isOne();
    }

    @Test
    void aCancelThatComesDuringTheTryWaitsAndThenUndoesIt() {
        CompletableFuture<Verdict> cancel = first.template
                .transition(TransitionRequest.of(TCC, key, "TRIED"), () -> {
                    CompletableFuture<Verdict> rival = inBackground(() -> phase(second, key, "CANCELLED"));
                    await().during(Duration.ofMillis(200)).until(() -> !rival.isDone());
                    return rival;
                })
                .result();

        assertThat(cancel.join()).isEqualTo(Verdict.APPLY);
    }

    @Test
    void payingACancelledOrderIsAConflict() {
        send(CANCELLED);

        assertThatThrownBy(() -> send(PAID)).isInstanceOf(ConflictingTransitionException.class);
        assertThat(first.effects(key)).isOne();
    }

    @Test
    void anUnknownOrNullStateIsAConflict() {
        for (String value : List.of("'ON_HOLD'", "NULL")) {
            set("status = " + value);
            assertThatThrownBy(() -> send(PAID)).isInstanceOf(ConflictingTransitionException.class);
        }
    }

    @Test
    void ofRacingEventsOneIsApplied() {
        List<Verdict> verdicts = atOnce(
                (on, i) -> on.template.transition(to(PAID), () -> on.act(key)).verdict());

        assertThat(verdicts).containsOnly(Verdict.APPLY, Verdict.REPEAT);
        assertThat(first.effects(key)).isOne();
    }

    @Test
    void workThatThrowsOrReturnsAFailureLeavesNothing() {
        assertThatThrownBy(() -> first.template.transition(to(PAID), () -> {
                    throw new IOException(first.act(key));
                }))
                .isInstanceOf(IOException.class);
        first.template.transition(to(PAID).failureWhen(result -> true), () -> first.act(key));
        Outcome<String> declined =
                first.template.transition(to(PAID), () -> first.act(key).replaceAll(".+", "declined"));

        assertThat(declined.orElse("skipped")).isEqualTo("declined");
        assertThat(status()).isEqualTo("CREATED");
        assertThat(first.effects(key)).isZero();
    }

    @Test
    void workMayWriteTheStateOrALaterOneButNoOther() {
        first.template.transition(to(PAID), () -> set("status = 'SHIPPED'"));
        assertThat(status()).isEqualTo("SHIPPED");

        assertThatThrownBy(() -> first.template.transition(to(DELIVERED), () -> set("status = 'PAID'")))
                .hasMessageContaining("the work made it");
        assertThat(status()).isEqualTo("SHIPPED");
    }

    @Test
    void theStateIsWrittenAlsoIfTheWorkMakesTheRowFailItsConditions() {
        first.template.transition(to(CANCELLED), () -> set("deleted = TRUE"));

        assertThat(status()).isEqualTo("CANCELLED");
        assertThatThrownBy(() -> send(CANCELLED)).isInstanceOf(MissingRowException.class);
    }

    @Test
    void exactlyOneRowMayMatch() {
        first.jdbc.update("INSERT INTO orders (tenant, order_no) VALUES (2, ?)", key);

        assertThatThrownBy(() -> send(PAID)).hasMessageContaining("more than one row");
        assertThatThrownBy(() -> first.template.transition(to(PAID).where("tenant", null), () -> 1))
                .isInstanceOf(MissingRowException.class);
        assertThat(first.template
                        .transition(to(PAID).where("tenant", "2"), () -> 1)
                        .skipped())
                .isFalse();
        assertThat(status()).isEqualTo("CREATED");
    }

    @Test
    void valuesStayValuesAndAreNotCoerced() {
        first.jdbc.update("INSERT INTO orders (order_no) VALUES ('7 dwarfs')");

        for (Object id : List.of(7, "' OR ''='", "\\")) {
            assertThatThrownBy(() -> first.template.transition(TransitionRequest.of(machine, id, PAID), () -> 1))
                    .isInstanceOf(MissingRowException.class);
        }
        assertThatThrownBy(() -> first.template.transition(to(PAID).where("tenant", "1 or more"), () -> 1))
                .isInstanceOf(IdempotencyKeyException.class);
        assertThatThrownBy(() -> first.template.transition(to(PAID).where("1 = 1 OR tenant", 1), () -> 1))
                .hasMessageContaining("has no column");
    }

    @Test
    void aRefusalLeavesTheCallersTransactionUsableAndItsRollbackUndoesTheState() {
        first.transaction().executeWithoutResult(transaction -> {
            assertThatThrownBy(() -> send(SHIPPED)).isInstanceOf(EarlyTransitionException.class);
            send(PAID);
        });
        first.transaction().executeWithoutResult(transaction -> {
            send(SHIPPED);
            transaction.setRollbackOnly();
        });

        assertThat(status()).isEqualTo("PAID");
    }

    @Test
    void workNeverRunsOnASnapshotThatIsOlderThanTheRow() {
        TransactionTemplate repeatable = first.transaction();
        repeatable.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ);

        assertThatThrownBy(() -> repeatable.executeWithoutResult(transaction -> {
                    status();
                    inBackground(() -> send(PAID)).join();
                    send(SHIPPED);
                }))
                .isInstanceOf(ConcurrencyFailureException.class);
        assertThat(first.effects(key)).isOne();
    }

    @Test
    void aTargetOnACycleNeedsSomethingElseToKeepRepeatsAway() {
        StateMachine<Status> cyclic = Status.machine("orders")
                .idColumn("order_no")
                .allow(SHIPPED, PAID)
                .build();
        TransitionRequest<Status> request = TransitionRequest.of(cyclic, key, PAID);

        assertThatThrownBy(() -> first.template.transition(request, () -> 1)).hasMessageContaining("next round");
        assertThat(first.template.transition(request.deduplicated(), () -> 1).skipped())
                .isFalse();
    }

    @Test
    void codesEnumTypesUuidsAndReservedNamesWork() {
        UUID id = UUID.fromString(key);
        String table = isMySql() ? "`order`" : isPostgres() ? "\"order\"" : "\"ORDER\"";
        String labels = "ENUM ('CREATED', 'PAID', 'SHIPPED', 'DELIVERED', 'CANCELLED')";
        if (isPostgres()) {
            first.jdbc.execute("CREATE TYPE label AS " + labels);
        }
        first.jdbc.execute("CREATE TABLE " + table + " (id " + (isMySql() ? "BINARY(16)" : "UUID")
                + " PRIMARY KEY, code " + (isMySql() ? "TINYINT(1)" : "SMALLINT") + ", label "
                + (isPostgres() ? "label" : labels) + ", padded CHAR(12))");
        String literal = isMySql() ? "X'" + key.replace("-", "") + "'" : "'" + key + "'";
        first.jdbc.execute("INSERT INTO " + table + " VALUES (" + literal + ", 1, 'PAID', 'PAID')");

        for (StateMachine.Builder<Status> builder : List.of(
                Status.machine("order").stateColumn("code").storedAs(Status::ordinal),
                Status.machine("order").stateColumn("label"),
                Status.machine(table).stateColumn("padded"))) {
            assertThat(Stream.of(id, key)
                            .map(each -> first.template
                                    .transition(TransitionRequest.of(builder.build(), each, SHIPPED), () -> 1)
                                    .verdict()))
                    .containsExactly(Verdict.APPLY, Verdict.REPEAT);
        }
        assertThat(first.jdbc.queryForObject(
                        "SELECT COUNT(*) FROM " + table
                                + " WHERE code = 2 AND label = 'SHIPPED' AND padded = 'SHIPPED'",
                        Integer.class))
                .isOne();
    }

    @Test
    void aStateThatTheDatabaseRejectsIsNotTakenForAnOutage() {
        first.jdbc.execute("CREATE TABLE narrow (id INT PRIMARY KEY, status VARCHAR(10) CHECK (status <> 'PAID'))");
        first.jdbc.execute("INSERT INTO narrow VALUES (1, 'CREATED')");

        assertThatThrownBy(() -> first.template.transition(
                        TransitionRequest.of(Status.machine("narrow").build(), 1, PAID), () -> 1))
                .isInstanceOf(DataIntegrityViolationException.class);
    }
}

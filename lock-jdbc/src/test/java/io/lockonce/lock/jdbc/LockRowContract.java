package io.lockonce.lock.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.internal.Digests;
import io.lockonce.internal.Limits;
import io.lockonce.jdbc.SchemaMode;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spi.Renewal;
import io.lockonce.test.ContractFixture;
import io.lockonce.test.RemoteLockBackendContract;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.concurrent.Phaser;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What happens between the statements of an acquire. */
abstract class LockRowContract extends RemoteLockBackendContract {

    private static final String ANY = "";
    private static final String READ = "SELECT h.now_ms";
    private static final String INSERT = "INSERT INTO lockonce_lock (";
    private static final String EXTEND = "UPDATE lockonce_lock SET";
    private static final long NEVER = Long.MAX_VALUE;

    abstract String url();

    int statementsForAFreeKey() {
        return 5;
    }

    @Override
    protected boolean countsTurnsAhead() {
        return true;
    }

    @ParameterizedTest
    @CsvSource({"1, 2147483647", "2147483647, 1", "1, 2", "1, 1"})
    void ofTwoClaimsThatReserveAtOnceOneEntersAndTheOtherLeavesNothing(int first, int second) {
        Phaser both = new Phaser(2);
        List<LockBackend> jvms = Stream.generate(() -> backendOn(new InterceptingDataSource(url())
                        .before(INSERT, both::arriveAndAwaitAdvance)
                        .before(ANY, both::arriveAndAwaitAdvance)))
                .limit(2)
                .toList();
        closeLater(both::forceTermination);

        List<CompletionStage<AcquireOutcome>> answers = List.of(
                jvms.get(0).acquire(claim(LONG_LEASE).withLimit(first), false),
                jvms.get(1).acquire(claim(LONG_LEASE).withLimit(second), false));

        assertThat(answers.stream().map(ContractFixture::answer))
                .filteredOn(AcquireOutcome.Granted.class::isInstance)
                .hasSize(1);
        assertThat(owners()).hasSize(1);
    }

    @Test
    void aFreeKeyDoesNotQueueBehindWaitersThatAskAgain() {
        CompletableFuture<Boolean> resume = new CompletableFuture<>();
        closeLater(() -> resume.complete(true));
        InterceptingDataSource statements = new InterceptingDataSource(url());
        LockBackend backend = backendOn(statements);
        Claim waiter = claim(LONG_LEASE);
        answer(backend.acquire(claim(LONG_LEASE), false));
        answer(backend.acquire(waiter, true));
        statements.before(READ, resume::join);
        List<CompletableFuture<AcquireOutcome>> repeats = Stream.generate(
                        () -> backend.acquire(waiter, true).toCompletableFuture())
                .limit(2_000)
                .toList();

        CompletionStage<Long> answeredFirst = backend.acquire(
                        new Claim(key + " free", "first", Duration.ofSeconds(1)), true)
                .thenApply(granted ->
                        repeats.stream().filter(CompletableFuture::isDone).count());
        resume.complete(true);

        assertThat(answer(answeredFirst)).isLessThan(500);
        repeats.forEach(CompletableFuture::join);
    }

    @Test
    void theWinnerOfARaceStaysOutWhileTheLoserHasNotWithdrawn() {
        InterceptingDataSource statements =
                new InterceptingDataSource(url()).before(INSERT, () -> insertRival(0, NEVER));

        assertThat(answer(backendOn(statements).acquire(claim(LONG_LEASE), false)))
                .isInstanceOf(AcquireOutcome.Taken.class);
        assertThat(owners()).containsExactly("rival");
    }

    @Test
    void aReaderThatEntersJustAfterAWritersReservationKeepsItOut() {
        InterceptingDataSource statements = new InterceptingDataSource(url());
        LockBackend backend = backendOn(statements);
        statements.before(INSERT, () -> {}).before(ANY, () -> insertRival(7, NEVER));

        assertThat(answer(backend.acquire(claim(LONG_LEASE), false))).isInstanceOf(AcquireOutcome.Taken.class);
        assertThat(owners()).containsExactly("rival");
    }

    @Test
    void aTokenIsAboveOneThatAnotherJvmGaveDuringTheAcquire() {
        InterceptingDataSource statements = new InterceptingDataSource(url());
        LockBackend backend = backendOn(statements);
        long given = Pools.operator(url()).queryForObject("SELECT MAX(token) FROM lockonce_lock_fence", Long.class)
                + Duration.ofMinutes(1).toNanos() / 1000;
        closeLater(() -> Pools.operator(url()).update("DELETE FROM lockonce_lock_fence WHERE stripe = 99"));
        statements
                .before(INSERT, () -> {})
                .before(
                        ANY,
                        () -> Pools.operator(url()).update("INSERT INTO lockonce_lock_fence VALUES (99, ?)", given));

        assertThat(answer(backend.acquire(claim(LONG_LEASE), false)))
                .isInstanceOfSatisfying(
                        AcquireOutcome.Granted.class,
                        granted -> assertThat(granted.token()).isGreaterThan(given));
    }

    @Test
    void aNewcomerDoesNotPassAWaiterForAKeyThatHasJustComeFree() {
        LockBackend backend = backendOn(new InterceptingDataSource(url()));
        Claim holder = claim(LONG_LEASE);
        Claim waiter = claim(LONG_LEASE);
        answer(backend.acquire(holder, false));
        answer(backend.acquire(waiter, true));
        answer(backend.release(holder));

        assertThat(answer(backend.acquire(claim(LONG_LEASE), false))).isInstanceOf(AcquireOutcome.Taken.class);
        assertThat(owners()).containsExactly(waiter.owner());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aHolderRowThatLooksLapsedCountsUntilItIsDeleted(boolean renewed) {
        InterceptingDataSource statements = new InterceptingDataSource(url())
                .before(INSERT, () -> insertRival(7, 1))
                .before(
                        "DELETE FROM lockonce_lock WHERE seat <>",
                        () -> set("expires_at", renewed ? NEVER : 1, "rival"));
        Claim writer = claim(LONG_LEASE);

        assertThat(answer(backendOn(statements).acquire(writer, false)))
                .isInstanceOf(renewed ? AcquireOutcome.Taken.class : AcquireOutcome.Granted.class);
        assertThat(owners()).containsExactly(renewed ? "rival" : writer.owner());
    }

    @Test
    void aHolderIsGrantedAgainWhileARivalsReservationExceedsTheLimit() {
        LockBackend backend = bareBackend(LONG_LEASE);
        Claim writer = claim(LONG_LEASE);
        AcquireOutcome granted = answer(backend.acquire(writer, false));
        insertRival(0, NEVER);

        assertThat(answer(backend.acquire(writer, false)))
                .isInstanceOf(AcquireOutcome.Granted.class)
                .isEqualTo(granted);
    }

    @Test
    void aLateGrantLeavesANewerReservationOfItsClaimAlone() {
        Claim reader = claim(LONG_LEASE).withLimit(Claim.READER);
        InterceptingDataSource statements =
                new InterceptingDataSource(url()).before(EXTEND, () -> set("arrived_at", NEVER, reader.owner()));

        assertThat(answer(backendOn(statements).acquire(reader, false))).isInstanceOf(AcquireOutcome.Taken.class);
        assertThat(owners()).isEmpty();
    }

    @Test
    void aReservationIsNotRenewed() {
        LockBackend backend = bareBackend(LONG_LEASE);
        insertRival(0, NEVER);

        assertThat(answer(backend.renew(List.of(new Claim(key, "rival", LONG_LEASE)))))
                .hasExactlyElementsOfTypes(Renewal.Gone.class);
    }

    @Test
    void aWaitersLastTryGivesUpItsPlace() {
        LockBackend backend = bareBackend(LONG_LEASE);
        insertRival(7, NEVER);
        Claim writer = claim(LONG_LEASE);
        answer(backend.acquire(writer, true));
        assertThat(owners()).contains(writer.owner());

        answer(backend.acquire(writer, false));

        assertThat(owners()).containsExactly("rival");
    }

    @Test
    void anUncontendedAcquireTakesFewStatements() {
        InterceptingDataSource statements = new InterceptingDataSource(url());
        LockBackend backend = backendOn(statements);
        statements.sent.clear();

        answer(backend.acquire(claim(LONG_LEASE), true));

        assertThat(statements.sent).hasSize(statementsForAFreeKey());
    }

    @Test
    void ofAnOwnersRenewalsInOneBatchTheLastSetsTheLease() {
        CompletableFuture<Boolean> busy = new CompletableFuture<>();
        CompletableFuture<Boolean> asked = new CompletableFuture<>();
        InterceptingDataSource statements = new InterceptingDataSource(url());
        LockBackend backend = backendOn(statements);
        Claim held = claim(Duration.ofDays(365));
        answer(backend.acquire(held, false));
        statements.before(EXTEND, () -> {
            busy.complete(true);
            answer(asked);
        });
        backend.renew(List.of(held));
        answer(busy);

        CompletionStage<List<Renewal>> renewals = backend.renew(IntStream.of(300, 200, 100, 50, 2)
                .mapToObj(days -> held.withLease(Duration.ofDays(days)))
                .toList());
        asked.complete(true);

        assertThat(answer(renewals)).hasOnlyElementsOfType(Renewal.Extended.class);
        assertThat(Pools.operator(url())
                        .queryForObject(
                                "SELECT expires_at - arrived_at FROM lockonce_lock WHERE id = ?", Long.class, id()))
                .isBetween(Duration.ofDays(2).toMillis(), Duration.ofDays(3).toMillis());
    }

    @Test
    void mixedClaimsFromSeveralJvmsKeepTheirLimitsAndTheOrderOfTokens() throws Exception {
        List<LockBackend> jvms = List.of(bareBackend(LONG_LEASE), bareBackend(LONG_LEASE), bareBackend(LONG_LEASE));
        int[] limits = {Claim.EXCLUSIVE, 2, 3, Claim.READER, Claim.READER};
        Room room = new Room();
        List<Future<Boolean>> workers = IntStream.range(0, 6)
                .mapToObj(worker -> inBackground(() -> {
                    LockBackend jvm = jvms.get(worker % jvms.size());
                    for (int i = 0; i < 25; i++) {
                        Claim claim = claim(LONG_LEASE).withLimit(limits[(worker + i) % limits.length]);
                        if (answer(jvm.acquire(claim, false)) instanceof AcquireOutcome.Granted granted) {
                            room.enter(claim, granted.token());
                            assertThat(answer(jvm.renew(List.of(claim))))
                                    .hasExactlyElementsOfTypes(Renewal.Extended.class);
                            room.leave(claim);
                            answer(jvm.release(claim));
                        }
                    }
                    return true;
                }))
                .toList();

        for (Future<Boolean> worker : workers) {
            worker.get();
        }
        assertThat(room.highest).isPositive();
        assertThat(owners()).isEmpty();
    }

    LockBackend backendOn(InterceptingDataSource statements) {
        LockBackend backend = JdbcLockBackend.using(statements, SchemaMode.ALWAYS, "lockonce");
        answer(closeLater(LockEngine.builder(backend).build()).connect());
        // The first purge is over by then, so it deletes no row that a test has set up.
        answer(backend.inspect(key));
        // The first grant also tries the short path, and makes the backend's row of the fence table.
        Claim warmUp = new Claim(key + " warm-up", UUID.randomUUID().toString(), LONG_LEASE);
        answer(backend.acquire(warmUp, true));
        answer(backend.release(warmUp));
        statements.arm();
        closeLater(() -> assertThat(statements.ranEveryAction()).isTrue());
        return backend;
    }

    /** Adds a reader that arrived after everyone else. */
    private void insertRival(long token, long expiresAt) {
        Pools.operator(url())
                .update(
                        "INSERT INTO lockonce_lock VALUES (?, '2147483647:0', 'rival', ?, ?, ?, ?)",
                        id(),
                        name(),
                        token,
                        NEVER,
                        expiresAt);
    }

    private void set(String column, long value, String owner) {
        Pools.operator(url())
                .update(
                        "UPDATE lockonce_lock SET " + column + " = ? WHERE id = ? AND owner_id = ?",
                        value,
                        id(),
                        owner);
    }

    private List<String> owners() {
        return Pools.operator(url())
                .query("SELECT owner_id FROM lockonce_lock WHERE id = ?", (row, i) -> row.getString(1), id());
    }

    private String id() {
        return Digests.hex("SHA-256", name());
    }

    private byte[] name() {
        return ("lockonce " + key).getBytes(StandardCharsets.UTF_8);
    }

    private static final class Room {

        private final List<Claim> inside = new ArrayList<>();
        private long highest;
        private long highestExclusive;

        synchronized void enter(Claim claim, long token) {
            inside.add(claim);
            assertThat(Limits.fitting(inside.stream().mapToInt(Claim::limit))).isEqualTo(inside.size());
            assertThat(token).isGreaterThan(claim.shares() ? highestExclusive : highest);
            highest = Math.max(highest, token);
            highestExclusive = claim.shares() ? highestExclusive : token;
        }

        synchronized void leave(Claim claim) {
            inside.remove(claim);
        }
    }
}

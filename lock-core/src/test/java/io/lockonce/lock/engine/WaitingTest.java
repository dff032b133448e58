package io.lockonce.lock.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockInterruptedException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTimeoutException;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.Claim;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class WaitingTest extends EngineFixture {

    @Test
    void aWaitForATakenLockEndsOnTimeAndLeavesTheStoresQueue() {
        store.heldByRival();
        Call<Long> waiter = contender(waiting(500));
        clock.advance(499);
        assertThat(waiter.isBlocked()).isTrue();
        clock.advance(1);

        assertThat(waiter.failure())
                .isInstanceOf(LockTimeoutException.class)
                .hasMessageContainingAll("\"k\"", "500 ms");
        assertThat(store.askedToQueue).isTrue();
        assertThat(store.releases.sent()).containsExactly(store.acquires.sent().get(0));
        assertThat(clock.pendingTimers()).isZero();
    }

    @Test
    void aZeroWaitAsksOnceAndTakesNoPlaceInTheQueue() {
        store.heldByRival();

        assertThat(engine.tryAcquire(waiting(0))).isEmpty();
        assertThat(store.acquires.sent()).hasSize(1);
        assertThat(store.askedToQueue).isFalse();
        assertThat(store.releases.sent()).isEmpty();
    }

    @Test
    void anEndlessWaitGoesOnUntilTheLockIsFree() {
        store.heldByRival();
        Call<Long> waiter = contender(KEY.waitTime(LockRequest.FOREVER));
        clock.pause(Duration.ofDays(1000).toMillis());
        clock.advance(1_000);
        store.acquires.succeed();
        clock.advance(300);

        assertThat(waiter.result()).isPositive();
    }

    @ParameterizedTest
    @ValueSource(longs = {0, 500, 10_000})
    void aStalledStoreEndsEveryWaitInLineOnTimeAndNotAsATakenLock(long wait) {
        store.acquires.stall();
        store.cancels.stall();
        List<Call<Long>> line =
                IntStream.range(0, 4).mapToObj(i -> contender(waiting(wait))).toList();
        clock.advance(wait + 2_000);

        assertThat(line)
                .allSatisfy(waiter -> assertThat(waiter.failure())
                        .isInstanceOf(LockBackendException.class)
                        .hasCauseInstanceOf(TimeoutException.class));
    }

    @Test
    void aFailingStoreIsRetriedAndNamedWhenTheWaitEnds() {
        store.acquires.fail(OUTAGE);
        Call<Optional<LockHandle>> hasty = call(() -> engine.tryAcquire(waiting(500)));
        Call<Long> patient = contender(KEY);
        clock.advance(500);
        assertThat(hasty.failure())
                .isInstanceOf(LockBackendException.class)
                .hasMessageContaining("main")
                .hasCause(OUTAGE);

        store.acquires.succeed();
        clock.advance(100);
        assertThat(patient.result()).isPositive();
    }

    @Test
    void aWaitThatEndsJustAsItsGrantArrivesNamesTheStoresFailureAndUndoesTheGrant() {
        store.acquires.fail(OUTAGE);
        Call<Long> waiter = contender(waiting(500));
        store.acquires.stall();
        clock.advance(499);

        // The reply cancels the timeout of its call. The wait ends right then, before the grant is passed on.
        clock.afterNextCancel.set(() -> clock.advance(1));
        store.acquires.succeedLate(1);

        assertThat(waiter.failure()).isInstanceOf(LockBackendException.class).hasCause(OUTAGE);
        assertThat(store.cancels.sent()).containsExactly(store.acquires.sent().get(0));
        clock.advance(60_000);
        assertThat(store.renewals.sent()).isEmpty();
    }

    @Test
    void aWaitBehindAHolderEndsAsATakenLockThoughTheHoldersFirstTryFailed() {
        store.acquires.fail(OUTAGE);
        holder(KEY);
        store.acquires.succeed();
        clock.advance(100);

        Call<Long> waiter = contender(waiting(500));
        clock.advance(500);

        assertThat(waiter.failure()).isInstanceOf(LockTimeoutException.class);
    }

    @Test
    void aRefusalEndsTheWaitAtOnce() {
        store.acquires.fail(new LockBackendException("wrong password", null));

        assertThat(contender(KEY).failure())
                .isInstanceOf(LockBackendException.class)
                .hasMessageContaining("wrong password");
    }

    @Test
    void anErrorThrownByABackendLeavesNoClaimBehind() {
        store.acquires.answer(claim -> {
            throw new NoClassDefFoundError("Driver");
        });
        Call<Long> failed = contender(waiting(0));
        store.acquires.succeed();

        assertThat(contender(waiting(0)).result()).isPositive();
        assertThat(failed.failure()).hasCauseInstanceOf(NoClassDefFoundError.class);
    }

    @Test
    void aFreeLockIsTakenThoughItsAnswerIsSlowerThanTheWait() {
        store.acquires.stall();
        Call<Long> waiter = contender(waiting(1));
        clock.advance(1_999);
        store.acquires.succeedLate(0);

        assertThat(waiter.result()).isPositive();
    }

    @Test
    void aFreeLockIsTakenThoughTheWaitEndsBeforeTheStoreIsAsked() {
        clock.afterSchedule = () -> clock.advance(1);

        assertThat(contender(waiting(1)).result()).isPositive();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aGrantThatArrivesAfterTheCallerLeftIsUndoneAndNeverRenewed(boolean interrupted) {
        store.acquires.stall();
        Call<Long> waiter = contender(waiting(500));
        if (interrupted) {
            waiter.interrupt();
        } else {
            clock.advance(2_000);
        }
        assertThat(waiter.failure())
                .isInstanceOf(interrupted ? LockInterruptedException.class : LockBackendException.class);
        assertThat(waiter.endedInterrupted()).isEqualTo(interrupted);
        Claim claim = store.acquires.sent().get(0);
        assertThat(store.cancels.sent()).containsExactly(claim);

        store.acquires.succeedLate(0);
        assertThat(store.cancels.sent()).containsExactly(claim, claim);
        clock.advance(60_000);
        assertThat(store.renewals.sent()).isEmpty();
    }

    @Test
    void anInterruptedThreadNeverAsksTheStore() {
        Thread.currentThread().interrupt();

        assertThatThrownBy(() -> engine.acquire(KEY)).isInstanceOf(LockInterruptedException.class);
        assertThat(Thread.interrupted()).isTrue();
        assertThat(store.acquires.sent()).isEmpty();
    }

    @Test
    void anAcquireWhoseReplyIsLostIsSentAgainAsTheSameClaim() {
        store.acquires.stall();
        Call<String> holder = holder(KEY);
        Claim claim = store.acquires.sent().get(0);
        store.acquires.succeed();
        clock.advance(2_100);
        finish.complete("done");

        assertThat(holder.result()).isEqualTo("done");
        assertThat(store.acquires.sent()).containsExactly(claim, claim);
        assertThat(store.cancels.sent())
                .as("the first may still reach the store")
                .containsExactly(claim);
        assertThat(store.releases.sent()).isEmpty();
    }

    @Test
    void aGrantThatUsedUpHalfOfItsLeaseIsAskedForAgain() {
        store.acquires.stall();
        Call<Long> waiter = contender(KEY.leaseTime(Duration.ofSeconds(1)));
        clock.advance(501);
        store.acquires.succeedLate(0);
        assertThat(waiter.isBlocked()).isTrue();

        store.acquires.succeed();
        clock.advance(100);
        assertThat(waiter.result()).isPositive();
    }

    @ParameterizedTest
    @ValueSource(longs = {0, -1, 1L << 53})
    void aTokenOutOfRangeIsRefusedAndItsGrantUndone(long token) {
        store.acquires.answer(claim -> new AcquireOutcome.Granted(token, claim.lease()));

        assertThat(contender(waiting(0)).failure())
                .isInstanceOf(LockBackendException.class)
                .hasMessageContaining("out of range");
        assertThat(store.releases.sent()).isEqualTo(store.acquires.sent());
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aWaiterEntersOnAWakeUpOrSoonWithoutOne(boolean woken) {
        store.heldByRival();
        Call<Long> waiter = contender(KEY);
        store.acquires.succeed();
        if (woken) {
            store.listener.wake("k");
        } else {
            clock.advance(300);
        }

        assertThat(waiter.result()).isPositive();
    }

    @Test
    void aWakeUpThatOvertakesAStaleAnswerIsNotLost() {
        store.acquires.stall();
        Call<Long> waiter = contender(KEY);
        store.acquires.succeed();
        store.listener.wake("k");
        assertThat(store.acquires.sent()).hasSize(1);
        store.acquires.answerLate(0, new AcquireOutcome.Taken());
        clock.advance(0);

        assertThat(waiter.result()).isPositive();
    }

    @Test
    void threadsEnterInOrderOfArrivalAndOnlyTheHeadAsks() {
        store.heldByRival();
        List<Call<Long>> line =
                IntStream.range(0, 6).mapToObj(i -> contender(KEY)).toList();
        clock.advance(1_000);
        assertThat(store.acquires.sent())
                .hasSize(4)
                .containsOnly(store.acquires.sent().get(0));

        store.acquires.succeed();
        store.listener.wake("k");
        assertThat(line.stream().map(Call::result)).containsExactly(1024L, 1025L, 1026L, 1027L, 1028L, 1029L);
        assertThat(store.acquires.sent()).hasSize(4 + 1);
    }

    @Test
    void aSecondThreadWaitsForTheHolderWithoutAskingTheStore() {
        Call<String> holder = holder(KEY);
        Call<Long> quitter = contender(waiting(500));
        Call<Long> waiter = contender(KEY);
        clock.advance(5_000);

        assertThat(quitter.failure()).isInstanceOf(LockTimeoutException.class);
        assertThat(engine.tryAcquire(waiting(0))).isEmpty();
        assertThat(store.acquires.sent()).hasSize(1);
        finish.complete("done");
        holder.result();
        assertThat(waiter.result()).isPositive();
    }

    @Test
    void aCallBeyondMaxWaitersFailsAtOnceUntilAPlaceIsFree() {
        configure(1, true);
        holder(KEY);
        Call<Long> waiter = contender(KEY);

        assertThat(contender(KEY).failure())
                .isInstanceOf(LockTimeoutException.class)
                .hasMessageContaining("max-waiters");
        assertThat(contender(KEY.key("other")).result()).isPositive();
        assertThat(waiter.isBlocked()).isTrue();
        waiter.interrupt();
        assertThat(contender(KEY).isBlocked()).isTrue();
    }

    @Test
    void severalKeysOnASlowStoreEndOnTime() {
        store.acquires.stall();
        Call<LockHandle> call = call(() -> engine.acquire(waiting(0).keys(List.of("a", "b"))));
        clock.advance(1_500);
        store.acquires.succeedLate(0);
        clock.advance(500);
        assertThat(call.failure()).isInstanceOf(LockBackendException.class);
        assertThat(store.releases.sent()).extracting(Claim::key).containsExactly("a");
    }

    @Test
    void callersThatDoNotWaitEachAskForOneFreeSegment() {
        store.acquires.stall();
        List<Call<Optional<Integer>>> buyers = Stream.generate(() -> call(
                        () -> engine.executeOnAnySegment(waiting(0).segments(8), lock -> Optional.of(lock.segment()))))
                .limit(2)
                .toList();
        assertThat(store.acquires.sent()).hasSize(2);
        store.acquires.succeedLate(0);
        store.acquires.succeedLate(1);
        assertThat(buyers.get(0).result()).isNotEqualTo(buyers.get(1).result());
    }

    @ParameterizedTest
    @CsvSource({"0, 9", "3, 9", "4, 7", "500, 5"})
    void aWaiterFarBackAsksLessOftenButKeepsItsPlace(int turnsAhead, int requests) {
        store.acquires.answer(claim -> new AcquireOutcome.Taken(null, turnsAhead));
        contender(waiting(10_000));
        clock.advance(2_400);

        assertThat(store.acquires.sent()).hasSize(requests);
    }

    @ParameterizedTest
    @CsvSource({"0, 100", "10, 300", "5000, 1100"})
    void aWaiterForAnySegmentJoinsMoreQueuesLaterIfItsOwnIsLong(int turnsAhead, long millis) {
        store.acquires.answer(claim -> new AcquireOutcome.Taken(null, turnsAhead));
        call(() -> engine.executeOnAnySegment(waiting(10_000).segments(4), lock -> Optional.of(lock.segment())));
        int tries = 4;

        clock.advance(millis - 1);
        assertThat(Set.copyOf(store.acquires.sent())).hasSize(tries + 1);
        clock.advance(1);
        assertThat(Set.copyOf(store.acquires.sent())).hasSize(tries + 3);
    }

    @ParameterizedTest
    @CsvSource({"10000, 2500", "3600000, 5000"})
    void aWaiterForAnySegmentStaysInOneQueueWhileThatMovesButNotForLong(long waitMillis, long millis) {
        AtomicInteger turnsAhead = new AtomicInteger(500);
        store.acquires.answer(claim -> new AcquireOutcome.Taken(null, turnsAhead.decrementAndGet()));
        call(() -> engine.executeOnAnySegment(waiting(waitMillis).segments(4), lock -> Optional.of(lock.segment())));
        int tries = 4;

        clock.advance(millis - 1);
        assertThat(Set.copyOf(store.acquires.sent())).hasSize(tries + 1);
        clock.advance(1);
        assertThat(Set.copyOf(store.acquires.sent())).hasSize(tries + 3);
    }

    @Test
    void aShortWaitFarBackStillFindsALockThatCameFreeWithNoWakeUp() {
        store.acquires.answer(claim -> new AcquireOutcome.Taken(null, 50));
        Call<Long> waiter = contender(waiting(500));
        store.acquires.succeed();
        clock.advance(300);

        assertThat(waiter.result()).isPositive();
    }

    @Test
    void aShortWaitForAnySegmentJoinsMoreQueuesBeforeItEnds() {
        store.acquires.answer(claim -> new AcquireOutcome.Taken(null, 50));
        call(() -> engine.executeOnAnySegment(waiting(500).segments(4), lock -> Optional.of(lock.segment())));
        clock.advance(200);

        assertThat(Set.copyOf(store.acquires.sent())).hasSize(4 + 3);
    }
}

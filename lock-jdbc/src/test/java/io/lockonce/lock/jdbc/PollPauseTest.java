package io.lockonce.lock.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.lockonce.lock.spi.Claim;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PollPauseTest {

    private static final long NOW = 100_000;

    @Test
    void theFirstInAMovingQueueAsksAtOnceHoweverLongItHasWaited() {
        assertThat(pauses(80, Claim.EXCLUSIVE, 5).get(0)).isEqualTo(3);
    }

    @Test
    void tenTimesTheWaitersAskLessThanTwiceAsOften() {
        assertThat(pollsAMillisecond(80)).isLessThan(2 * pollsAMillisecond(8));
    }

    @Test
    void aWaiterFarBackSleepsForMostOfItsWaitButNotForAsLongAsOneSlowHolderSuggests() {
        assertThat(pauses(80, Claim.EXCLUSIVE, 0).get(50)).isBetween(50 * 4L, 50 * 8L);
    }

    @Test
    void waitersForPermitsAskNoMoreOftenThanAsManyExclusiveOnes() {
        assertThat(pauses(200, 5, 0).get(50))
                .isCloseTo(pauses(200, Claim.EXCLUSIVE, 0).get(50), within(1L));
    }

    @Test
    void aWaiterThatEntersInTheNextTurnAsksSoonHoweverManyShareThatTurn() {
        assertThat(pauses(150, 100, 0).get(99)).isLessThanOrEqualTo(30);
    }

    @Test
    void nobodyAsksOftenBehindASlowHolder() {
        assertThat(pauses(8, Claim.EXCLUSIVE, 10_000)).allMatch(pause -> pause >= 300);
    }

    @Test
    void readersThatEnterTogetherAllCountAsFirst() {
        assertThat(pauses(80, Claim.READER, 5)).containsOnly(3L);
    }

    private static double pollsAMillisecond(int waiters) {
        return pauses(waiters, Claim.EXCLUSIVE, 5).stream()
                .mapToDouble(pause -> 1.0 / pause)
                .sum();
    }

    /** Each waiter has waited for about a minute. */
    private static List<Long> pauses(int waiters, int limit, long heldMillis) {
        List<LockRow> rows = new ArrayList<>();
        rows.add(new LockRow("holder", false, Claim.EXCLUSIVE, 1, NOW - heldMillis, Long.MAX_VALUE));
        IntStream.range(0, waiters)
                .forEach(i -> rows.add(new LockRow("w" + i, true, limit, 0, NOW - 60_000 + i, Long.MAX_VALUE)));
        KeyRows key = new KeyRows(rows, NOW);
        return IntStream.range(0, waiters)
                .mapToObj(i -> new Claim("key", "w" + i, Duration.ofSeconds(30)).withLimit(limit))
                .map(waiter -> PollPause.millisFor(waiter, key.turnsAheadOf(waiter), key, NOW))
                .toList();
    }
}

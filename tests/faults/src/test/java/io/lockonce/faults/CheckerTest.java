package io.lockonce.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.lock.redis.RedisLockBackend;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Shows that each check can fail, where no broken variant shows it. */
class CheckerTest {

    private final History history = new History();

    private List<String> broken() {
        return Checker.violations(history, Duration.ofNanos(100), Set.of("k")).stream()
                .map(text -> text.split(":")[0])
                .toList();
    }

    private void hold(int limit, long token, long from, long to) {
        history.holds.add(new History.Hold("w", "k", limit, token, from, from, to));
    }

    @Test
    void sharersMayOverlapInAnyOrderOfTokensUpToTheLowestLimit() {
        hold(9, 5, 0, 10);
        hold(2, 4, 1, 10);
        assertThat(broken()).isEmpty();
        hold(9, 6, 2, 3);
        hold(1, 6, 20, 30);
        assertThat(broken()).containsExactly("too many holders", "token did not rise");
    }

    private void fault(String worker, History.Effect effect, long from, long to) {
        history.faults.add(new History.Fault("fault", worker, Set.of(effect), from, to));
    }

    @Test
    void aLossOfDataExcusesOnlyAHolderThatIsAwayThroughTheGracePeriod() {
        history.dataLosses.add(new History.DataLoss(2, 3, 8));
        hold(1, 2, 0, 20);
        history.holds.add(new History.Hold("rival", "k", 1, 3, 9, 10, 30));
        history.holds.add(new History.Hold("w", "k", 1, 1, 1, 40, 50));
        fault("rival", History.Effect.CUTS_WORKER_OFF, 0, 9);
        fault("w", History.Effect.CUTS_WORKER_OFF, 0, 7);
        fault("w", History.Effect.CUTS_WORKER_OFF, 4, 9);
        assertThat(broken()).containsExactly("too many holders", "token did not rise");
        fault("w", History.Effect.FREEZES_WORKER, 3, 8);
        assertThat(broken()).isEmpty();
    }

    @Test
    void aGracePeriodMayDelayRecoveryByItsLengthAndNoMore() {
        long grace = RedisLockBackend.DEFAULT_GRACE_PERIOD.toNanos();
        fault(null, History.Effect.STARTS_GRACE_PERIOD, 0, 50);
        hold(1, 2, grace + 151, grace + 160);
        assertThat(broken()).containsExactly("no progress on k");
        hold(1, 1, grace + 150, grace + 150);
        assertThat(broken()).isEmpty();
    }

    @Test
    void aForgottenLockExcusesHoldersButNotData() {
        history.dataLosses.add(new History.DataLoss(2, 3, 5));
        fault("w", History.Effect.CUTS_WORKER_OFF, 2, 5);
        hold(1, 1, 0, 20);
        hold(1, 2, 10, 30);
        assertThat(broken()).isEmpty();
        hold(1, 3, 25, 30);
        assertThat(broken()).containsExactly("too many holders");
        history.holds.remove(2);
        history.attempted.add("a");
        history.acknowledged.add("c");
        history.committed.addAll(List.of(new History.Increment("a", 2, 1), new History.Increment("b", 1, 1)));
        history.counter = 1;
        assertThat(broken())
                .containsExactly(
                        "acknowledged write is missing",
                        "write that nobody made",
                        "lost update",
                        "stale write accepted");
    }

    @Test
    void lateProgressLongWaitsAndLeftoversAreCaught() {
        fault("frozen", History.Effect.FREEZES_WORKER, 0, 50);
        hold(1, 1, 151, 160);
        history.waits.add(new History.Wait("frozen", 10, 60, 20));
        assertThat(broken()).containsExactly("no progress on k", "no progress by frozen");
        history.waits.add(new History.Wait("w", 10, 60, 20));
        history.leftovers.add("lock");
        history.replies.add(new History.Payment("order", "receipt"));
        assertThat(broken()).endsWith("wait past its bound", "reply without its effect", "left in the store");
    }

    @Test
    void aBrokenConnectionNeedsAFaultOfThatWorker() {
        fault("w", History.Effect.CUTS_WORKER_OFF, 0, 50);
        hold(1, 1, 60, 70);
        history.disconnections.add(new History.Disconnection("w", 150));
        assertThat(broken()).isEmpty();
        history.disconnections.add(new History.Disconnection("w", 151));
        assertThat(broken()).containsExactly("connection broken without a fault");
    }

    @Test
    void onlyAFrozenLeaderMayOverlapWithTheNextAndNeverWithAWrite() {
        history.terms.add(new History.Term("w", 1, 0, 45));
        history.terms.add(new History.Term("rival", 2, 30, 90));
        history.holds.add(new History.Hold("w", "k", 1, 1, 50, 50, 60));
        fault("w", History.Effect.CUTS_WORKER_OFF, 10, 40);
        assertThat(broken()).containsExactly("two leaders at once, or a leader's token did not rise");
        fault("w", History.Effect.FREEZES_WORKER, 10, 40);
        assertThat(broken()).isEmpty();
        history.leaderWrites.addAll(List.of(1L, 2L, 1L));
        assertThat(broken()).containsExactly("stale leader's write accepted");
    }

    @Test
    void aRoleThatNobodyTakesAfterAFaultIsCaught() {
        history.terms.add(new History.Term("w", 1, 0, 20));
        hold(1, 1, 50, 60);
        fault(null, History.Effect.DISCONNECTS_ALL, 10, 40);
        assertThat(broken()).containsExactly("no leader");
    }
}

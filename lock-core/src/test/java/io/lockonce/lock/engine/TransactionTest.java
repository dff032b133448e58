package io.lockonce.lock.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockException;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTimeoutException;
import io.lockonce.lock.internal.ownership.HeldLocks;
import io.lockonce.lock.spi.TransactionHook;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class TransactionTest extends EngineFixture implements TransactionHook {

    private final Object transaction = new Object();
    private final List<EndedHold> takenOver = new ArrayList<>();
    private final List<LockRequest> checked = new ArrayList<>();
    private boolean active = true;
    private RuntimeException refusal;
    private RuntimeException takeOverFailure;

    @Override
    LockEngine.Builder builder() {
        return super.builder().transactions(this);
    }

    @Override
    public void beforeFirstAcquisition(LockRequest request) {
        checked.add(request);
        if (refusal != null) {
            throw refusal;
        }
    }

    @Override
    public boolean takeOver(EndedHold hold) {
        if (takeOverFailure != null) {
            throw takeOverFailure;
        }
        return active && takenOver.add(hold);
    }

    @Test
    void aLockOutlastsItsTransactionWhichReentersItMeanwhile() {
        long token = engine.execute(KEY, LockHandle::fencingToken);
        clock.advance(100_000);

        assertThat(engine.execute(KEY, LockHandle::fencingToken)).isEqualTo(token);
        assertThat(checked).hasSize(1);
        assertThat(takenOver).hasSize(1);
        assertThat(contender(waiting(0)).failure()).isInstanceOf(LockTimeoutException.class);
        assertThat(store.releases.sent()).isEmpty();
        takenOver.get(0).release();
        assertThat(store.releases.sent()).hasSize(1).isEqualTo(store.acquires.sent());
    }

    @Test
    void aTransactionThatEndsUnderAnOpenHandleLeavesTheReleaseToIt() {
        engine.acquire(KEY).close();
        try (LockHandle lock = engine.acquire(KEY)) {
            active = false;
            takenOver.get(0).release();
            assertThat(lock.isHeld()).isTrue();
        }

        assertThat(store.releases.sent()).hasSize(1);
    }

    @Test
    void aRefusedRequestNeverReachesTheStore() {
        refusal = new LockException("REPEATABLE READ", null);

        assertThatThrownBy(() -> engine.acquire(KEY)).isSameAs(refusal);
        assertThat(store.acquires.sent()).isEmpty();
    }

    @Test
    void aHookThatFailsStillReleasesAndDoesNotHideTheWorksException() {
        takeOverFailure = new IllegalStateException("no synchronization");
        Exception own = new Exception("own");

        assertThat(failureOf(lock -> {})).isSameAs(takeOverFailure);
        assertThat(failureOf(lock -> {
                    throw own;
                }))
                .isSameAs(own)
                .hasSuppressedException(takeOverFailure);
        assertThat(store.releases.sent()).hasSize(2);
    }

    @Test
    void releasingAHoldTwiceLeavesTheThreadsLaterLockAlone() {
        engine.acquire(KEY).close();
        active = false;
        takenOver.get(0).release();

        try (LockHandle later = engine.acquire(KEY)) {
            takenOver.get(0).release();
            assertThat(engine.execute(waiting(0), LockHandle::fencingToken)).isEqualTo(later.fencingToken());
        }
    }

    @Test
    void aLockLostAfterItsWorkFailsTheCommitWithoutAnInterrupt() {
        engine.acquire(KEY).close();
        store.revoke("k");

        assertThat(isInterrupted()).isFalse();
        assertThatThrownBy(takenOver.get(0)::checkHeld).isInstanceOf(LockLostException.class);
        assertThatThrownBy(() -> HeldLocks.beforeCommit(transaction)).isInstanceOf(LockLostException.class);
        HeldLocks.afterCompletion(transaction);
        takenOver.get(0).release();
    }

    @Test
    void aLockThatRanOutDuringAPauseFailsTheCommit() {
        active = false;
        losing(lock -> {
            clock.pause(29_000);
            assertThatThrownBy(() -> HeldLocks.beforeCommit(transaction)).isInstanceOf(LockLostException.class);
            assertThat(isInterrupted()).as("the rollback is not interrupted").isFalse();
            HeldLocks.afterCompletion(transaction);
        });
    }

    @Test
    void aLossDuringACommitInterruptsOnlyWhenThatCommitIsOver() {
        active = false;
        Object nested = new Object();
        losing(lock -> {
            HeldLocks.beforeCommit(transaction);
            HeldLocks.beforeCommit(nested);
            store.revoke("k");
            HeldLocks.afterCompletion(nested);
            assertThat(isInterrupted()).isFalse();

            HeldLocks.afterCompletion(transaction);
            assertThat(isInterrupted()).isTrue();
        });
    }
}

package io.lockonce.lock.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.spi.Claim;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class HoldLimitTest extends EngineFixture {

    private static final LockRequest JOB = KEY.minHold(Duration.ofMinutes(5));

    @Test
    void theStoreHasTheMinimumHoldFromTheStartAndIsLeftWithTheRest() {
        engine.execute(JOB, lock -> {
            clock.advance(15_000);
            return null;
        });
        assertThat(store.askedToQueue).isFalse();
        assertThat(store.acquires.sent()).extracting(Claim::lease).containsExactly(Duration.ofMinutes(5));
        assertThat(store.renewals.sent())
                .extracting(claims -> claims.get(0).lease().toSeconds())
                .containsExactly(289L, 285L);
        assertThat(store.releases.sent()).isEmpty();
    }

    @Test
    void workThatFailsKeepsItTooAndWorkThatOutlastsItReleases() {
        assertThatThrownBy(() -> engine.execute(JOB, lock -> {
                    throw OUTAGE;
                }))
                .isSameAs(OUTAGE);
        assertThat(store.releases.sent()).isEmpty();
        engine.execute(JOB, lock -> {
            clock.advance(300_001);
            return null;
        });
        assertThat(store.releases.sent()).hasSize(1);
    }

    @Test
    void aLeaseThatCouldNotBeCutIsCutLater() {
        store.renewals.fail(OUTAGE);
        engine.execute(KEY.minHold(Duration.ofSeconds(1)), LockHandle::key);
        store.renewals.succeed();
        clock.advance(150);
        assertThat(store.renewals.sent())
                .extracting(claims -> claims.get(0).lease().toMillis())
                .containsExactly(1_000L, 900L);
    }

    @Test
    void aMaximumHoldEndsRenewalAndInterrupts() {
        assertThatThrownBy(() -> engine.execute(KEY.maxHold(Duration.ofSeconds(25)), lock -> {
                    clock.advance(24_999);
                    assertThat(lock.isHeld()).isTrue();
                    clock.advance(1);
                    assertThat(isInterrupted()).isTrue();
                    clock.advance(60_000);
                    assertThat(store.renewals.sent()).hasSize(2);
                    assertThat(store.releases.sent())
                            .as("removed although the work hangs")
                            .hasSize(1);
                    return null;
                }))
                .isInstanceOf(LockLostException.class);
    }

    @Test
    void aNestedMaximumEndsWithItsCall() {
        boolean held = engine.execute(KEY, outer -> {
            engine.execute(KEY.maxHold(Duration.ofSeconds(1)), LockHandle::key);
            clock.advance(5_000);
            return outer.isHeld();
        });
        assertThat(held).isTrue();
        assertThat(clock.pendingTimers()).isZero();
    }
}

package io.lockonce.lock.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.lock.AsyncLockHandle;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class LateRenewalTest extends EngineFixture {

    @Test
    void aMinimumHoldEndsOnTimeThoughARenewalMayStillArrive() {
        store.renewals.stall();
        AsyncLockHandle lock =
                engine.acquireAsync(KEY.minHold(Duration.ofSeconds(12))).join();
        clock.advance(10_100);
        assertThat(store.renewals.sent()).hasSize(1);
        store.renewals.succeed();
        lock.close();

        clock.advance(1_800);
        assertThat(store.releases.sent()).isEmpty();
        clock.advance(200);
        assertThat(store.releases.sent()).hasSize(1);
    }
}

package io.lockonce.lock.zookeeper;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class SessionClockTest {

    private static final long TIMEOUT = 1_000;

    private final SessionClock clock = new SessionClock(() -> TIMEOUT, 0);

    @Test
    void steadyHeartbeatsGiveNineTenthsOfTheTimeout() {
        for (long now = 0; now <= 5_000; now += clock.beatNanos()) {
            clock.beat(now, now);
        }
        assertThat(clock.beforeWrite(5_010).getAsLong()).isEqualTo(5_910);
    }

    @Test
    void afterASilenceAHeartbeatCountsOnlyOnceAFollowerHasHadTimeToPassItOn() {
        clock.beat(100, 101);
        clock.beat(700, 701);
        assertThat(clock.beforeWrite(710).getAsLong()).isEqualTo(100 + TIMEOUT);
        assertThat(clock.beforeWrite(751).getAsLong()).isEqualTo(751 + 900);
    }

    @Test
    void aSlowHeartbeatCountsFromWhenItWasSent() {
        clock.beat(100, 600);
        assertThat(clock.beforeWrite(700).getAsLong()).isEqualTo(100 + TIMEOUT);
    }

    @Test
    void aHeartbeatThatWaitedForTheSessionToStartDoesNotShortenIt() {
        clock.notStartedAt(950);
        clock.beat(50, 1_000);
        assertThat(clock.beforeWrite(1_060).getAsLong()).isEqualTo(950 + TIMEOUT);
    }
}

package io.lockonce.lock.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.AsyncLockHandle;
import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockMode;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.spi.BackendListener;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.redis.RedisOptions;
import io.lockonce.redis.ScriptRunners;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisServer;
import io.lockonce.test.server.Relay;
import java.time.Duration;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class DataLossTest extends DataLossContract {

    @AutoClose
    private final RedisServer server = RedisServer.start();

    @Override
    RedisServer primary() {
        return server;
    }

    @Override
    protected LockBackend newBackend(IntUnaryOperator ports, Duration lease) {
        return RedisLockBackend.connectingTo(
                "redis://" + Loopback.HOST + ":" + ports.applyAsInt(server.port()), "lockonce");
    }

    @Test
    void aFirstStartWaitsForNothing() {
        assertThat(isFreeFor(jvm())).isTrue();
        assertThat(isFreeFor(jvm())).isTrue();
    }

    @Test
    void aKeyThatLooksFreeInTheGracePeriodIsAStoreErrorAndNotATimeout() {
        LockEngine jvm = jvm();
        server.call("FLUSHALL");

        assertThatThrownBy(() -> isFreeFor(jvm))
                .isInstanceOf(LockBackendException.class)
                .hasMessageContaining("grace-period");
    }

    @Test
    void aBackendThatFollowsAClosedOneDoesNotTakeAnEmptyServerForNew() {
        LockBackend backend = closeLater(newBackend(port -> port, LONG_LEASE));
        answer(backend.restart(new BackendListener() {
            @Override
            public void wake(String key) {}

            @Override
            public void lost(Claim claim, String reason) {}
        }));

        assertThatThrownBy(() -> answer(backend.acquire(claim(LONG_LEASE), false)))
                .hasMessageContaining("grace-period");
    }

    @Test
    void oneGracePeriodServesEveryKey() {
        LockEngine jvm = jvm();
        server.call("FLUSHALL");

        eventually().until(() -> server.call("KEYS *:epoch").size() == 256);
    }

    @Test
    void aRestartFromAnOldSnapshotGivesTheLockToItsLatestHolder() {
        LockEngine holder = jvm();
        LockEngine rival = jvm();
        rival.execute(key, lock -> server.call("SAVE"));
        try (LockHandle lock = holder.acquire(LockRequest.of(key))) {
            server.restart();

            rival.execute(inSameGroup(), LockHandle::fencingToken);
            assertThat(server.call("GET " + lockName).get(0)).startsWith(lock.fencingToken() / 1024 + " ");
        }
        assertThat(isFreeFor(rival)).isTrue();
    }

    @Test
    void readersAndAMinimumHoldComeBackToo() {
        LockEngine first = jvm();
        LockEngine second = jvm();
        LockRequest job = LockRequest.of("job").minHold(Duration.ofMinutes(5));
        first.execute(job, LockHandle::fencingToken);
        LockRequest read = LockRequest.of(key).mode(LockMode.READ);
        try (LockHandle one = first.acquire(read);
                LockHandle other = second.acquire(read)) {
            server.call("FLUSHALL");

            second.execute(inSameGroup(), LockHandle::fencingToken);
            awaitState(2, 0);
            assertThat(second.tryAcquire(job)).isEmpty();
        }
    }

    @Test
    void aHolderIsToldIfANewcomerHasBeenInMeanwhile() {
        Relay relay = closeLater(new Relay());
        AsyncLockHandle lock = answer(jvm(relay::route, LONG_LEASE).acquireAsync(LockRequest.of(key)));
        relay.cut();
        server.call("FLUSHALL");
        assertThat(isFreeFor(jvm())).isTrue();
        relay.heal();

        assertThat(answer(lock.whenLost())).hasMessageContaining("was lost");
    }

    @Test
    void aGracePeriodOfALeaseCoversAHolderThatIsCutOff() {
        Relay relay = closeLater(new Relay());
        AsyncLockHandle lock = answer(jvm(relay::route, LONG_LEASE).acquireAsync(LockRequest.of(key)));
        LockEngine rival = closeLater(LockEngine.builder(new RedisLockBackend(
                        ScriptRunners.connectingTo("redis://" + server.address(), RedisOptions.DEFAULTS),
                        "lockonce",
                        LONG_LEASE))
                .build());
        answer(rival.connect());
        relay.cut();
        server.call("FLUSHALL");

        assertThatThrownBy(() -> rival.acquire(LockRequest.of(key).waitTime(Duration.ofSeconds(4))))
                .hasMessageContaining("grace-period");
        relay.heal();

        awaitState(1, 0);
        assertThat(lock.isHeld()).isTrue();
    }

    @Test
    void tokensRiseThoughTheLastOneIsLostAndTheClockIsBehindIt() {
        LockEngine jvm = jvm();
        server.call(
                "SET " + new KeyLayout("lockonce").fence(key) + " " + (System.currentTimeMillis() + 3_600_000) * 1000);
        long before = jvm.execute(key, LockHandle::fencingToken);
        server.call("FLUSHALL");

        assertThat(jvm.execute(key, LockHandle::fencingToken)).isGreaterThan(before);
    }
}

package io.lockonce.lock.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockMode;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The whole suite on a server that evicts whatever has a TTL. */
class EvictingServerTest extends TopologyContract {

    @AutoClose
    private static final RedisServer SERVER =
            RedisServer.start("--maxmemory", "32mb", "--maxmemory-policy", "volatile-lru");

    @Override
    protected List<RedisServer> primaries() {
        return List.of(SERVER);
    }

    @Override
    protected LockBackend newBackend(IntUnaryOperator ports, Duration lease) {
        return RedisLockBackend.connectingTo(
                "redis://" + Loopback.HOST + ":" + ports.applyAsInt(SERVER.port()), "lockonce");
    }

    @Override
    protected void restartServer() {
        SERVER.restart();
    }

    @BeforeEach
    void empty() {
        SERVER.call("FLUSHALL");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCacheThatFillsTheMemoryEvictsNothingOfALock(boolean policyHidden) {
        closeLater(() -> SERVER.call("ACL SETUSER default +info"));
        SERVER.call("ACL SETUSER default " + (policyHidden ? "-info" : "+info"));
        LockBackend backend = bareBackend(LONG_LEASE);
        leaveOneOfEach(backend, LONG_LEASE);
        SERVER.call("ACL SETUSER default +info");
        assertThat(SERVER.call("INFO keyspace").get(0)).contains("expires=0");

        for (int i = 0; i < 60; i++) {
            SERVER.call("EVAL \"redis.call('SETEX', KEYS[1], 600, string.rep('x', 1000000))\" 1 cache" + i);
        }

        assertThat(SERVER.call("EXISTS cache0 cache1 cache2 cache3 cache4 cache5"))
                .doesNotContain("6");
        assertThat(answer(backend.inspect(key)).holders()).hasSize(1);
        assertThat(answer(backend.inspect("shared")).holders()).hasSize(1);
    }

    @Test
    void whatADeadJvmLeavesIsSwept() {
        LockBackend dead = bareBackend(LONG_LEASE);
        leaveOneOfEach(dead, Duration.ofSeconds(1));
        dead.close();
        assertThat(SERVER.call("KEYS *:lock:*")).hasSize(2);

        jvm();

        eventually()
                .atMost(Duration.ofMinutes(1))
                .until(() -> SERVER.call("KEYS *:lock:*").isEmpty()
                        && SERVER.call("KEYS *:queue:*").isEmpty());
    }

    @Test
    void holdersRenewAndReleaseOnAFullServer() {
        LockEngine jvm = jvm(port -> port, shortLease());
        try (LockHandle lock = jvm.acquire(LockRequest.of(key));
                LockHandle read = jvm.acquire(LockRequest.of("shared").mode(LockMode.READ))) {
            closeLater(() -> SERVER.call("CONFIG SET maxmemory 32mb"));
            SERVER.call("CONFIG SET maxmemory 1");

            assertThatThrownBy(() -> jvm.acquire(LockRequest.of("other")))
                    .isInstanceOf(LockBackendException.class)
                    .hasMessageContaining("OOM");
            eventually().during(shortLease().plusMillis(200)).until(() -> lock.isHeld() && read.isHeld());
        }
        assertThat(SERVER.call("KEYS *:lock:*")).isEmpty();
    }

    private void leaveOneOfEach(LockBackend backend, Duration lease) {
        Claim holder = claim(lease);
        Claim reader = new Claim("shared", "reader", lease).withLimit(Claim.READER);
        answer(backend.acquire(holder, true));
        answer(backend.acquire(claim(lease), true));
        answer(backend.acquire(reader, true));
        answer(backend.cancel(claim(lease)));
        answer(backend.renew(List.of(holder, reader)));
    }
}

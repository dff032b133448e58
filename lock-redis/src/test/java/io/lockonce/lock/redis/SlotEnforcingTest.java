package io.lockonce.lock.redis;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spi.Renewal;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisCluster;
import io.lockonce.test.server.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** An endpoint that looks standalone, and refuses a script whose keys are in different slots. */
class SlotEnforcingTest extends TopologyContract {

    @AutoClose
    private static final RedisServer NODE = RedisCluster.singleNode();

    @Override
    protected LockBackend newBackend(IntUnaryOperator ports, Duration lease) {
        return RedisLockBackend.connectingTo(
                "redis://" + Loopback.HOST + ":" + ports.applyAsInt(NODE.port()), "lockonce");
    }

    @Override
    protected List<RedisServer> primaries() {
        return List.of(NODE);
    }

    @Override
    protected void restartServer() {
        NODE.restart();
    }

    @Test
    void aBatchOfRenewalsSpansSlots() {
        LockBackend backend = bareBackend(LONG_LEASE);
        List<Claim> claims = Stream.of("a", "b", "{c}", "}d", "{}e", "f{")
                .map(each -> new Claim(each + key, "owner-" + each.hashCode(), LONG_LEASE))
                .toList();
        claims.forEach(claim -> answer(backend.acquire(claim, true)));

        assertThat(answer(backend.renew(claims))).hasSize(6).hasOnlyElementsOfType(Renewal.Extended.class);
        claims.forEach(claim -> answer(backend.release(claim)));
    }
}

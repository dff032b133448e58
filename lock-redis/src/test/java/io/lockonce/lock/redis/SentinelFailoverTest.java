package io.lockonce.lock.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisSentinels;
import io.lockonce.test.server.RedisServer;
import io.lockonce.test.server.Relay;
import io.lockonce.test.server.ReplicatedRedis;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class SentinelFailoverTest extends FailoverContract {

    @AutoClose
    private static final RedisSentinels REDIS = RedisSentinels.start();

    @Override
    ReplicatedRedis redis() {
        return REDIS;
    }

    @Test
    void aReplacedPrimaryGrantsNothingToAClientThatCannotAskTheSentinels() {
        Relay toSentinels = closeLater(new Relay());
        LockEngine attached =
                jvm(port -> REDIS.seedPorts().contains(port) ? toSentinels.route(port) : port, LONG_LEASE);
        toSentinels.cut();
        REDIS.cutOff(primary);
        REDIS.promoteReplica();

        try (LockHandle lock = jvm().acquire(LockRequest.of(key))) {
            assertThatThrownBy(() -> attached.acquire(LockRequest.of(key).waitTime(Duration.ZERO)))
                    .isInstanceOf(LockBackendException.class)
                    .hasMessageContaining("do not confirm");

            primary.call("SET " + lockName + " \"1 stale\"");
            assertThatThrownBy(() -> isFreeFor(attached)).hasMessageContaining("do not confirm");

            // A replica would answer "free" or "taken" from its old data.
            primary.call("REPLICAOF " + Loopback.HOST + " " + toSentinels.route(replica.port()));
            eventually()
                    .untilAsserted(
                            () -> assertThatThrownBy(() -> isFreeFor(attached)).hasMessageContaining("is a replica"));
        }
        toSentinels.heal();
        List<String> onNewPrimary = attached.execute(key, lock -> replica.call("EXISTS " + lockName));
        assertThat(onNewPrimary).containsExactly("1");
    }

    @Test
    void aSentinelThatHearsNoPeersConfirmsNothing() {
        LockEngine jvm = jvm();
        for (RedisServer peer : REDIS.sentinels().subList(1, 3)) {
            peer.pause();
            closeLater(peer::resume);
        }
        replica.kill();

        assertThatThrownBy(() -> jvm.acquire(LockRequest.of(key).waitTime(Duration.ofSeconds(3))))
                .isInstanceOf(LockBackendException.class);
    }

    @Test
    void nothingIsConfirmedWhileOneSentinelLeadsAFailover() {
        RedisServer leader = REDIS.sentinels().get(2);
        String master = "SENTINEL MASTER " + RedisSentinels.NAME;
        LockEngine jvm = jvm();
        leader.call("SENTINEL SET " + RedisSentinels.NAME + " failover-timeout 60000");
        replica.call("ACL SETUSER default -slaveof -replicaof");
        leader.call("SENTINEL FAILOVER " + RedisSentinels.NAME);
        leader.await(master, "wait_promotion");
        replica.kill();
        primary.await("INFO replication", "connected_slaves:0");
        try {
            assertThatThrownBy(() -> jvm.acquire(LockRequest.of(key).waitTime(Duration.ofSeconds(3))))
                    .isInstanceOf(LockBackendException.class);
        } finally {
            leader.call("SENTINEL SET " + RedisSentinels.NAME + " failover-timeout 2000");
            leader.await(master, "flags master ");
        }
    }
}

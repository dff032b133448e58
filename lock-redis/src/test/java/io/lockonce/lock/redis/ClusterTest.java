package io.lockonce.lock.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.test.server.RedisCluster;
import io.lockonce.test.server.RedisServer;
import io.lockonce.test.server.ReplicatedRedis;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ClusterTest extends ReplicatedContract {

    @AutoClose
    private static final RedisCluster REDIS = RedisCluster.start();

    @Override
    ReplicatedRedis redis() {
        return REDIS;
    }

    @Test
    void keysSpreadOverTheNodesEvenWithTheSameBraces() {
        LockEngine jvm = jvm();
        List<LockHandle> held = IntStream.range(0, 60)
                .mapToObj(i -> jvm.acquire(LockRequest.of("{tenant}:" + i)))
                .toList();
        assertThat(REDIS.primaries())
                .allMatch(node -> !node.call("KEYS *tenant*").isEmpty());
        held.forEach(LockHandle::close);
    }

    @Test
    void aUrlToOneOfItsNodesIsRefusedForTheSlotsOfOthers() {
        RedisServer owner = REDIS.primaryOf(new KeyLayout("lockonce").lock(key));
        RedisServer other = REDIS.primaries().stream()
                .filter(node -> node != owner)
                .findFirst()
                .orElseThrow();
        LockEngine jvm =
                closeLater(LockEngine.builder(RedisLockBackend.connectingTo("redis://" + other.address(), "lockonce"))
                        .build());

        assertThatThrownBy(() -> jvm.acquire(LockRequest.of(key).waitTime(LockRequest.FOREVER)))
                .isInstanceOf(LockBackendException.class)
                .hasMessageContaining("spring.data.redis.cluster.nodes");
    }
}

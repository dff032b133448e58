package io.lockonce.idempotent.internal.store.redis;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.idempotent.internal.store.RecordClaim;
import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.redis.RedisOptions;
import io.lockonce.redis.ScriptRunners;
import io.lockonce.test.server.RedisCluster;
import io.lockonce.test.server.RedisServer;
import java.time.Duration;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Records on a Redis that evicts whatever has a TTL. */
class EvictingRedisTest {

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void recordsAndNotesHaveNoTtlAndAreSweptOnceTheyExpire(boolean cluster) {
        try (RedisServer server = cluster ? RedisCluster.singleNode() : RedisServer.start()) {
            server.call("CONFIG SET maxmemory 32mb maxmemory-policy volatile-lru");
            try (RedisRecordStore store = new RedisRecordStore(
                    () -> ScriptRunners.connectingTo("redis://" + server.address(), RedisOptions.DEFAULTS),
                    "lockonce")) {
                Awaitility.await()
                        .ignoreException(IdempotencyStoreException.class)
                        .until(() -> store.find("none").isEmpty());
                complete(store, "kept", Duration.ofHours(1));
                store.put("token", "issued", Duration.ofHours(1));
                store.put("old token", "issued", Duration.ofMillis(100));
                IntStream.range(0, 2_000).forEach(i -> complete(store, "brief" + i, Duration.ofMillis(100)));
                assertThat(server.call("INFO keyspace").get(0)).contains("expires=0");

                // A cluster has an index in each slot, and going round them all takes minutes.
                int left = cluster ? 1_950 : 0;
                Awaitility.await()
                        .atMost(Duration.ofMinutes(1))
                        .until(() -> server.call("KEYS *:brief*").size() <= left
                                && store.find("brief1999").isEmpty());

                assertThat(store.find("old token")).isEmpty();
                assertThat(store.find("token")).isPresent();
                assertThat(store.find("kept").orElseThrow().result()).isEqualTo("paid");
            }
        }
    }

    private static void complete(RecordStore store, String id, Duration retention) {
        store.claim(new RecordClaim(id, "owner", "payload", "user", Duration.ofSeconds(30), true));
        assertThat(store.complete(id, "owner", "paid", retention)).isTrue();
    }
}

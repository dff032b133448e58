package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.RedisClient;
import io.lettuce.core.api.sync.RedisCommands;
import io.lockonce.idempotent.internal.payload.Sha256;
import io.lockonce.support.SetupException;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisCluster;
import io.lockonce.test.server.RedisServer;
import io.lockonce.test.server.Relay;
import java.time.Instant;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class RedisStoreTest extends LeaseContract {

    @AutoClose
    private static final RedisServer SERVER = RedisServer.start();

    @Override
    List<String> settings(IntUnaryOperator ports) {
        return List.of(
                "spring.datasource.url=jdbc:h2:mem:redis",
                "lockonce.idempotent.store=redis",
                "lockonce.redis.url=redis://" + Loopback.HOST + ":" + ports.applyAsInt(SERVER.port()));
    }

    @Test
    void aRunningCallIsRecordedWhileRedisIsOutOfMemory() {
        try (RedisClient client = RedisClient.create("redis://" + Loopback.HOST + ":" + SERVER.port())) {
            RedisCommands<String, String> redis = client.connect().sync();
            Held held = hold(first, request());
            redis.configSet("maxmemory", "1");
            try {
                assertThat(held.finish()).isEqualTo(run(second));
                assertThatThrownBy(() -> run(second, IdempotencyRequest.ofKey("other", key)))
                        .hasMessageContaining("OOM");
            } finally {
                redis.configSet("maxmemory", "0");
            }
        }
    }

    @Test
    void aServerThatCanEvictStopsStartUpUnlessTheRiskIsAccepted() {
        try (RedisServer cache = RedisServer.start("--maxmemory", "50mb", "--maxmemory-policy", "allkeys-lfu")) {
            assertThatThrownBy(() -> start(port -> cache.port()))
                    .isInstanceOf(SetupException.class)
                    .hasMessageContaining("allkeys-lfu");

            try (RunningApplication accepting = start(port -> cache.port(), "lockonce.redis.accept-eviction=true")) {
                assertThat(run(accepting)).isEqualTo(run(accepting));
            }
        }
    }

    @Test
    void aRecordCanHaveItsExpiryInItsValueAndOneOfALaterFormatIsLeftAlone() {
        String result = run(first);
        String name = "lockonce:idempotent:" + Sha256.of("shop", null, null, "pay", "KEY", null, key);
        try (RedisClient client = RedisClient.create("redis://" + Loopback.HOST + ":" + SERVER.port())) {
            RedisCommands<String, String> redis = client.connect().sync();
            String value = redis.get(name);
            redis.set(
                    name,
                    value.replace("|||", "||" + Instant.now().plusSeconds(600).toEpochMilli() + "|"));
            assertThat(run(second)).isEqualTo(result);

            redis.set(name, "3" + value.substring(1));
            assertThatThrownBy(() -> run(second)).hasMessageContaining("format 3");

            redis.set(name, value.replace("|||", "||1|"));
            assertThat(run(second)).isNotEqualTo(result);
        }
    }

    @Test
    void worksWhereSlotsAreEnforced() {
        try (RedisServer node = RedisCluster.singleNode();
                RunningApplication instance = start(port -> node.port(), "lockonce.idempotent.lease-time=1s")) {
            List<Held> held = Stream.of("a", "{b}", "c")
                    .map(each -> hold(instance, IdempotencyRequest.ofKey("pay", each)))
                    .toList();

            // Three claims, and then two rounds of renewals.
            eventually()
                    .until(() ->
                            node.call("INFO commandstats").get(0).matches("(?s).*cmdstat_set:calls=(9|\\d\\d+),.*"));

            assertThat(held).allMatch(call -> call.finish().equals("held"));
        }
    }

    @Test
    void aFirstCallTakesTwoRoundTripsAndAReplayOne() {
        try (Relay relay = new Relay();
                RunningApplication instance = start(relay::route)) {
            assertThat(instance.roundTrips(relay)).containsExactly(2, 1);
        }
    }
}

package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.RedisClient;
import io.lettuce.core.api.sync.RedisCommands;
import io.lockonce.support.SetupException;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisCluster;
import io.lockonce.test.server.RedisServer;
import io.lockonce.test.server.Relay;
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
                    .rootCause()
                    .isInstanceOf(SetupException.class)
                    .hasMessageContaining("allkeys-lfu");

            try (Instance accepting = start(port -> cache.port(), "lockonce.redis.accept-eviction=true")) {
                assertThat(run(accepting)).isEqualTo(run(accepting));
            }
        }
    }

    @Test
    void worksWhereSlotsAreEnforced() {
        try (RedisServer node = RedisCluster.singleNode();
                Instance instance = start(port -> node.port(), "lockonce.idempotent.lease-time=1s")) {
            List<Held> held = Stream.of("a", "{b}", "c")
                    .map(each -> hold(instance, IdempotencyRequest.ofKey("pay", each)))
                    .toList();

            // Three claims, and then two rounds of renewals.
            eventually()
                    .until(() ->
                            node.call("INFO commandstats").get(0).matches("(?s).*cmdstat_hset:calls=(9|\\d\\d+),.*"));

            assertThat(held).allMatch(call -> call.finish().equals("held"));
        }
    }

    @Test
    void aFirstCallTakesTwoRoundTripsAndAReplayOne() {
        try (Relay relay = new Relay();
                Instance instance = start(relay::route)) {
            assertThat(instance.roundTrips(relay)).containsExactly(2, 1);
        }
    }
}

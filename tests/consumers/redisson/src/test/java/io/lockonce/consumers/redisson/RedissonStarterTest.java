package io.lockonce.consumers.redisson;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisCluster;
import io.lockonce.test.server.RedisSentinels;
import io.lockonce.test.server.RedisServer;
import io.lockonce.test.server.ReplicatedRedis;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.api.RedissonClient;
import org.redisson.spring.starter.RedissonAutoConfigurationCustomizer;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.util.ClassUtils;

/** Redisson's starter at its defaults. No test sets a property of Lockonce's unless it is about that property. */
class RedissonStarterTest {

    @AutoClose
    private static final RedisServer REDIS = RedisServer.start();

    private final String id = UUID.randomUUID().toString();

    @Test
    void redissonIsTheOnlyDriver() {
        assertThat(Stream.of("io.lettuce.core.RedisClient", "redis.clients.jedis.Jedis"))
                .noneMatch(driver -> ClassUtils.isPresent(driver, null));
    }

    @Test
    void oneServerNeedsOnlyBootsSettings() {
        assertWorks(on(REDIS), List.of(REDIS));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void soDoSentinelsAndACluster(boolean cluster) {
        try (ReplicatedRedis servers = cluster ? RedisCluster.start() : RedisSentinels.start()) {
            assertWorks(application().properties(servers.properties().toArray(String[]::new)), servers.primaries());
        }
    }

    @Test
    void redissonsOwnFileIsFollowedExceptForItsCodec(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve("redisson.yaml"), """
                singleServerConfig:
                  address: "redis://%s"
                codec: !<org.redisson.codec.SerializationCodec> {}
                """.formatted(REDIS.address()));

        assertWorks(application().properties("spring.redis.redisson.file=" + file.toUri()), List.of(REDIS));
    }

    @Test
    void aCustomizerIsFollowed() {
        RedissonAutoConfigurationCustomizer customizer =
                config -> config.useSingleServer().setAddress("redis://" + REDIS.address());

        assertWorks(
                application()
                        .initializers(context -> ((GenericApplicationContext) context)
                                .registerBean(RedissonAutoConfigurationCustomizer.class, () -> customizer)),
                List.of(REDIS));
    }

    @Test
    void aUrlOfLockoncesOwnNeedsNoOtherDriver() {
        try (RedisServer other = RedisServer.start()) {
            other.call("ACL SETUSER shop on >s3cret ~lockonce:* &lockonce:* +@all");

            assertWorks(
                    on(REDIS).properties("lockonce.redis.url=redis://shop:s3cret@" + other.address()), List.of(other));
        }
    }

    @Test
    void theRedissonBackendExcludesGetLock() {
        try (ConfigurableApplicationContext context =
                on(REDIS).properties("lockonce.lock.backend=redisson").run()) {
            var theirs = context.getBean(RedissonClient.class).getLock("order:" + id);

            assertThat(context.getBean(Orders.class).change(id, theirs::isLocked))
                    .isTrue();
            assertThat(theirs.isLocked()).isFalse();
        }
    }

    @Test
    void anotherInstanceWaitsForTheHolder() throws Exception {
        try (ConfigurableApplicationContext holder = on(REDIS).run();
                ConfigurableApplicationContext waiter = on(REDIS).run()) {
            FutureTask<String> entered =
                    new FutureTask<>(() -> waiter.getBean(Orders.class).change(id, () -> "entered"));
            holder.getBean(Orders.class).change(id, () -> {
                new Thread(entered).start();
                REDIS.await("KEYS *:queue:*", id);
                return "left";
            });

            assertThat(entered.get(30, TimeUnit.SECONDS)).isEqualTo("entered");
        }
    }

    /** Boot's settings name a free port, so that a client which falls back on them reaches no server. */
    private static SpringApplicationBuilder application() {
        return new SpringApplicationBuilder(RedissonApplication.class)
                .web(WebApplicationType.NONE)
                .properties("spring.data.redis.host=" + Loopback.HOST, "spring.data.redis.port=" + Loopback.freePort());
    }

    private static SpringApplicationBuilder on(RedisServer server) {
        return application().properties("spring.data.redis.port=" + server.port());
    }

    private void assertWorks(SpringApplicationBuilder application, List<RedisServer> primaries) {
        primaries.forEach(
                primary -> primary.call("KEYS lockonce:idempotent:*").forEach(key -> primary.call("DEL " + key)));
        try (ConfigurableApplicationContext context = application.run()) {
            Orders orders = context.getBean(Orders.class);

            assertThat(orders.change(id, () -> keys(primaries, "lockonce:*:lock:order:" + id)))
                    .hasSize(1);
            assertThat(orders.pay(id)).isEqualTo(orders.pay(id));
            assertThat(keys(primaries, "lockonce:idempotent:*")).hasSize(1);
        }
    }

    private static List<String> keys(List<RedisServer> servers, String pattern) {
        return servers.stream()
                .flatMap(server -> server.call("KEYS " + pattern).stream())
                .toList();
    }
}

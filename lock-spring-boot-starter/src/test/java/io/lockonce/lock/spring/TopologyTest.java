package io.lockonce.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.lockonce.test.server.RedisCluster;
import io.lockonce.test.server.RedisSentinels;
import io.lockonce.test.server.RedisServer;
import io.lockonce.test.server.ReplicatedRedis;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.core.JdbcTemplate;

/** The same method on each store, with nothing but settings to tell them apart. */
class TopologyTest {

    @AutoClose
    private final RedisServer redis = RedisServer.start();

    static class Worker {

        @DistributedLock(name = "work")
        <T> T run(Supplier<T> work) {
            return work.get();
        }
    }

    static class RedisWorker {

        @DistributedLock(name = "work", backend = "redis")
        void run() {}
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void bootsSentinelOrClusterSettingsAreEnough(boolean cluster) {
        try (ReplicatedRedis servers = cluster ? RedisCluster.start() : RedisSentinels.start()) {
            String name = "lockonce:{" + Math.floorMod("work".hashCode(), 256) + "}:lock:work";
            RedisServer primary = servers.primaryOf(name);
            RedisServer replica = servers.replicaOf(primary);
            for (RedisServer server : servers.primaries()) {
                server.call("ACL SETUSER shop on >s3cret ~lockonce:* &lockonce:* +@all");
            }

            assertWhileLocked(
                    TestApps.bare()
                            .withConfiguration(AutoConfigurations.of(DataRedisAutoConfiguration.class))
                            .withPropertyValues(servers.properties().toArray(String[]::new))
                            .withPropertyValues("spring.data.redis.username=shop", "spring.data.redis.password=s3cret"),
                    () -> replica.call("KEYS *").containsAll(List.of(name, name.replace("lock:work", "fence")))
                            && primary.call("CLIENT LIST").get(0).contains("user=shop"));
        }
    }

    @Test
    void nodesAreEnoughForRedLock() {
        try (RedisServer second = RedisServer.start();
                RedisServer third = RedisServer.start()) {
            assertWhileLocked(
                    TestApps.bare()
                            .withPropertyValues(
                                    "lockonce.lock.redlock.nodes=" + redis.address() + ", " + second.address() + ","
                                            + TestApps.url(third.port()),
                                    "lockonce.lock.redlock.max-lease=2s"),
                    () -> Stream.of(redis, second, third)
                                    .filter(node -> !node.call("KEYS *{redlock}:lock:work")
                                            .isEmpty())
                                    .count()
                            >= 2);
        }
    }

    @Test
    void redissonIsUsedOnlyWhenNamedAndCanBridgeToAnotherServer() {
        try (RedisServer other = RedisServer.start()) {
            ApplicationContextRunner app = TestApps.on(other)
                    .withBean(RedissonClient.class, this::redisson, bean -> bean.setDestroyMethodName("shutdown"));
            assertWhileLocked(app, () -> holds(other, "*:lock:work") && !holds(redis, "*work"));
            TestApps.assertRefused(
                    app.withPropertyValues("lockonce.lock.redisson.bridge=true").withBean(Worker.class),
                    "RedissonClient",
                    "lockonce.lock.backend");
            TestApps.assertRefused(
                    TestApps.bare()
                            .withBean(
                                    RedissonClient.class, this::redisson, bean -> bean.setDestroyMethodName("shutdown"))
                            .withBean(Worker.class),
                    "RedissonClient",
                    "lockonce.lock.backend");

            app = app.withPropertyValues("lockonce.lock.backend=redisson");
            assertWhileLocked(app, () -> holds(redis, "work") && !holds(other, "*:lock:work"));
            assertWhileLocked(
                    app.withPropertyValues("lockonce.lock.redisson.bridge=true"),
                    () -> holds(redis, "work") && holds(other, "*:lock:work"));
        }
    }

    @Test
    void theDatabaseMustBeNamedAndHaveItsTables() {
        ApplicationContextRunner app =
                TestApps.bare().withConfiguration(AutoConfigurations.of(DataSourceAutoConfiguration.class));
        TestApps.assertRefused(app, "no store", "lockonce.lock.backend=jdbc");

        app = app.withPropertyValues("lockonce.lock.backend=JDBC");
        TestApps.assertRefused(
                app.withPropertyValues("lockonce.lock.jdbc.initialize-schema=never"),
                "classpath:io/lockonce/lock/jdbc/schema-h2.sql");
        app.withBean(Worker.class).run(context -> {
            JdbcTemplate jdbc = new JdbcTemplate(context.getBean(HikariDataSource.class));
            Integer rows = context.getBean(Worker.class)
                    .run(() -> jdbc.queryForObject("SELECT COUNT(*) FROM lockonce_lock", Integer.class));
            assertThat(rows).isOne();
        });
    }

    @Test
    void aServerThatCanEvictStopsStartUpUnlessTheRiskIsAccepted() {
        redis.call("CONFIG SET maxmemory 50mb maxmemory-policy allkeys-lru");

        TestApps.assertRefused(TestApps.on(redis), "allkeys-lru", "maxmemory-policy to volatile-lru");
        TestApps.assertRefused(
                TestApps.on(redis)
                        .withPropertyValues("lockonce.lock.backend=local")
                        .withBean(RedisWorker.class),
                "allkeys-lru");
        assertWhileLocked(
                TestApps.on(redis).withPropertyValues("lockonce.redis.accept-eviction=true"),
                () -> holds(redis, "*:lock:work"));
    }

    private RedissonClient redisson() {
        Config config = new Config();
        config.useSingleServer().setAddress(TestApps.url(redis.port()));
        return Redisson.create(config);
    }

    private static boolean holds(RedisServer server, String pattern) {
        return !server.call("KEYS " + pattern).isEmpty();
    }

    private static void assertWhileLocked(ApplicationContextRunner app, Supplier<Boolean> check) {
        app.withBean(Worker.class)
                .run(context ->
                        assertThat(context.getBean(Worker.class).run(check)).isTrue());
    }
}

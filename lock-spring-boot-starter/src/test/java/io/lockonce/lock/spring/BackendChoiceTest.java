package io.lockonce.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.local.LocalLockBackend;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spring.internal.boot.BackendProvider;
import io.lockonce.lock.zookeeper.ZooKeeperLockBackend;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisServer;
import io.lockonce.test.server.ZooKeeperServer;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Supplier;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryOneTime;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.mockito.Mockito;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.redis.connection.RedisConnectionFactory;

class BackendChoiceTest {

    @AutoClose
    private static final RedisServer REDIS = RedisServer.start();

    @AutoClose
    private static final ZooKeeperServer ZOOKEEPER = ZooKeeperServer.start();

    @AutoClose
    private final LockEngine onRedis = TestApps.rivalOn(REDIS);

    @AutoClose
    private final LockEngine onZooKeeper = LockEngine.builder(
                    ZooKeeperLockBackend.connectingTo(ZOOKEEPER.connectString(), Duration.ofSeconds(10), "lockonce"))
            .build();

    private final String connectString = "lockonce.lock.zookeeper.connect-string=" + ZOOKEEPER.connectString();

    static class Worker {
        @DistributedLock(name = "work")
        <T> T onDefault(Supplier<T> work) {
            return work.get();
        }
    }

    static class ZooKeeperWorker {
        @DistributedLock(name = "work", backend = "ZooKeeper")
        <T> T run(Supplier<T> work) {
            return work.get();
        }
    }

    @Test
    void theApplicationsRedisNeedsNoSetting() {
        assertLocksOn("redis", TestApps.on(REDIS));
    }

    @Test
    void aUrlLeadsToAnotherRedisThanTheApplications() {
        assertLocksOn(
                "redis",
                TestApps.on(REDIS)
                        .withPropertyValues(
                                "spring.data.redis.database=5", "lockonce.redis.url=" + TestApps.url(REDIS.port())));
    }

    @Test
    void aConnectStringIsEnoughForZooKeeper() {
        assertLocksOn("zookeeper", TestApps.bare().withPropertyValues(connectString));
    }

    @Test
    void theApplicationsCuratorIsUsed() {
        assertLocksOn("zookeeper", TestApps.bare().withBean(CuratorFramework.class, () -> {
            CuratorFramework client = CuratorFrameworkFactory.newClient(ZOOKEEPER.connectString(), new RetryOneTime(1));
            client.start();
            return client;
        }));
    }

    @Test
    void withTwoStoresTheDefaultMustBeNamedAndAMethodCanChooseTheOther() {
        ApplicationContextRunner both = TestApps.on(REDIS).withPropertyValues(connectString);
        TestApps.assertRefused(both, "More than one", "lockonce.lock.backend");

        both = both.withPropertyValues("lockonce.lock.backend=Redis");
        assertLocksOn("redis", both);
        both.withBean(ZooKeeperWorker.class)
                .run(context -> assertThat(
                                context.getBean(ZooKeeperWorker.class).run(this::whereLocked))
                        .isEqualTo("zookeeper"));
    }

    @Test
    void aStoreThatNoLockUsesIsLeftAlone() {
        assertLocksOn(
                "zookeeper",
                TestApps.bare()
                        .withBean(RedisConnectionFactory.class, () -> Mockito.mock(RedisConnectionFactory.class))
                        .withPropertyValues(connectString, "lockonce.lock.backend=zookeeper"));
    }

    @Test
    void theApplicationsOwnBackendComesFirst() {
        LocalLockBackend own = new LocalLockBackend();

        TestApps.on(REDIS)
                .withBean(LockBackend.class, () -> own)
                .withBean(Worker.class)
                .run(context -> assertThat(context.getBean(Worker.class).onDefault(own::size))
                        .isOne());
    }

    static final class EtcdConfiguration extends BackendProvider {

        EtcdConfiguration(ConfigurableApplicationContext context) {
            super(context, "etcd", "For etcd, set its endpoints.", Trait.AUTOMATIC);
        }

        @Override
        protected Supplier<LockBackend> factory(String prefix) {
            return LocalLockBackend::new;
        }
    }

    @Test
    void anotherJarAddsABuiltInBackendByListingItsConfiguration(@TempDir Path jar) throws IOException {
        Path folder = Files.createDirectories(jar.resolve("META-INF/spring"));
        Files.writeString(
                folder.resolve(LockAutoConfiguration.class.getName() + ".imports"), EtcdConfiguration.class.getName());
        try (var loader =
                new URLClassLoader(new URL[] {jar.toUri().toURL()}, getClass().getClassLoader())) {
            TestApps.assertRefused(
                    TestApps.bare().withClassLoader(loader).withPropertyValues(connectString),
                    "More than one lock backend is set up: [etcd, zookeeper].");
        }
    }

    @Test
    void anApplicationWithNoStoreIsToldOneWayToGetOne() {
        TestApps.bare()
                .withBean(Worker.class)
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessage("Lockonce has no store to keep its locks in. For Redis, add"
                                + " spring-boot-starter-data-redis."));
    }

    @Test
    void theApplicationsOwnTemplateReplacesTheEngine() {
        assertLocksOn("redis", TestApps.bare().withBean(LockTemplate.class, () -> TestApps.rivalOn(REDIS)));
    }

    @Test
    void anApplicationStartsWhileItsStoreIsDownAndItsCallsFail() {
        TestApps.bare()
                .withPropertyValues(
                        "lockonce.redis.url=" + TestApps.url(Loopback.freePort()), "lockonce.lock.wait-time=0")
                .withBean(Worker.class)
                .run(context -> assertThatThrownBy(
                                () -> context.getBean(Worker.class).onDefault(() -> "ran"))
                        .isInstanceOf(LockBackendException.class));
    }

    @ParameterizedTest
    @CsvSource({
        "lockonce.lock.backend=,           no store",
        "lockonce.lock.backend=zookeeper,  connect-string",
        "lockonce.lock.backend=etcd,       [local]",
        "lockonce.lock.wait-time=400d,     365 days",
        "lockonce.lock.lease-time=30,      100 ms",
        "lockonce.lock.prefix={a},         prefix",
        "lockonce.redis.url=localhost,     redis[s]://"
    })
    void aWrongSettingStopsStartUp(String setting, String hint) {
        TestApps.assertRefused(TestApps.bare().withPropertyValues(setting), hint);
    }

    private void assertLocksOn(String store, ApplicationContextRunner app) {
        app.withBean(Worker.class)
                .run(context -> assertThat(context.getBean(Worker.class).onDefault(this::whereLocked))
                        .isEqualTo(store));
    }

    private String whereLocked() {
        return (TestApps.isFree(onRedis, "work") ? "" : "redis")
                + (TestApps.isFree(onZooKeeper, "work") ? "" : "zookeeper");
    }
}

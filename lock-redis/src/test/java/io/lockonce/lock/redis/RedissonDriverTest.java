package io.lockonce.lock.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.redisson.RedissonLockBackend;
import io.lockonce.lock.spi.BackendListener;
import io.lockonce.lock.spi.Claim;
import io.lockonce.redis.RedisOptions;
import io.lockonce.redis.RedissonScriptRunners;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisCluster;
import io.lockonce.test.server.RedisServer;
import io.lockonce.test.server.TestCertificate;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.redisson.config.NameMapper;
import org.redisson.config.Protocol;

/** The {@code redis} backend with Redisson as its driver. The contract runs on it through the redisson backend. */
class RedissonDriverTest {

    private static final KeyLayout LAYOUT = new KeyLayout("lockonce");

    @AutoClose
    private final RedisServer server = RedisServer.start();

    private final Deque<AutoCloseable> opened = new ArrayDeque<>();

    @AfterEach
    void closeClients() throws Exception {
        for (AutoCloseable each : opened) {
            each.close();
        }
    }

    @Test
    void aClusterIsFollowedWithoutAskingANameMapperThatNeedsTheCallersTenant() {
        RedisCluster cluster = RedisCluster.start();
        opened.push(cluster);
        LockEngine jvm = engine(client(config -> config.setNameMapper(new NameMapper() {
                    @Override
                    public String map(String name) {
                        throw new IllegalStateException("No tenant");
                    }

                    @Override
                    public String unmap(String name) {
                        return name;
                    }
                })
                .useClusterServers()
                .addNodeAddress("redis://" + cluster.primaries().get(0).address())));

        IntStream.range(0, 20).forEach(i -> assertStored(jvm, cluster.primaryOf(LAYOUT.lock("订单" + i)), "订单" + i));
        cluster.beginMigration(LAYOUT.lock("moved")).run();
        assertStored(jvm, cluster.primaryOf(LAYOUT.lock("moved")), "moved");
    }

    @Test
    void theUserDatabaseProtocolAndTlsSettingsAreTheClients(@TempDir Path directory) throws Exception {
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(TestCertificate.writeTo(directory));
        int port = Loopback.freePort();
        RedisServer secure = RedisServer.start(
                "--tls-port", String.valueOf(port),
                "--tls-cert-file", directory.resolve("cert.pem").toString(),
                "--tls-key-file", directory.resolve("key.pem").toString(),
                "--tls-auth-clients", "no");
        opened.push(secure);
        secure.call("ACL SETUSER shop on >s3cret ~lockonce:* &lockonce:* +@all");
        LockEngine jvm = engine(client(config -> config.setUsername("shop")
                .setPassword("s3cret")
                .setProtocol(Protocol.RESP3)
                .setSslTrustManagerFactory(trust)
                .setLazyInitialization(true)
                .useSingleServer()
                .setDatabase(3)
                .setAddress("rediss://" + Loopback.HOST + ":" + port)));

        String clients = jvm.execute("key", lock -> secure.call("CLIENT LIST").get(0));

        assertThat(clients).containsPattern("db=3 .*user=shop .*resp=3");
    }

    @Test
    void aListOfServersIsAskedForItsPrimary() {
        RedisServer replica = RedisServer.start("--replicaof", Loopback.HOST, String.valueOf(server.port()));
        opened.push(replica);
        replica.await("INFO replication", "master_link_status:up");
        String primaryUrl = "redis://" + server.address();
        String replicaUrl = "redis://" + replica.address();

        assertStored(
                engine(client(config -> config.useReplicatedServers().addNodeAddress(replicaUrl, primaryUrl))),
                server,
                "a");
        assertStored(
                engine(client(config -> config.useMasterSlaveServers()
                        .setMasterAddress(primaryUrl)
                        .addSlaveAddress(replicaUrl))),
                server,
                "b");
    }

    @Test
    void aClientBehindAProxyWorks() {
        RedissonClient target = single();
        RedissonClient proxy = (RedissonClient) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {RedissonClient.class},
                (self, method, arguments) -> method.invoke(target, arguments));

        assertStored(engine(proxy), server, "key");
    }

    @Test
    void aFullServerEndsAWaitWithRedissOwnWordsAndNoArguments() {
        LockEngine jvm = engine(single());
        server.call("CONFIG SET maxmemory 1");

        assertThatThrownBy(() -> jvm.acquire(LockRequest.of("key").waitTime(LockRequest.FOREVER)))
                .isInstanceOf(LockBackendException.class)
                .hasMessageContaining("OOM command not allowed")
                .hasMessageNotContaining("params");
    }

    @Test
    void aReleaseWakesAWaiter() throws Exception {
        RedisLockBackend backend = backend(single());
        opened.push(backend);
        CompletableFuture<String> woken = new CompletableFuture<>();
        backend.start(new BackendListener() {
                    @Override
                    public void wake(String key) {
                        woken.complete(key);
                    }

                    @Override
                    public void lost(Claim claim, String reason) {}
                })
                .toCompletableFuture()
                .join();
        server.await("PUBSUB CHANNELS", "lockonce:wake:");
        Claim first = new Claim("key", "first", Duration.ofMinutes(1));

        backend.acquire(first, true)
                .thenCompose(granted -> backend.acquire(new Claim("key", "second", Duration.ofMinutes(1)), true))
                .thenCompose(taken -> backend.release(first));

        assertThat(woken.get(30, TimeUnit.SECONDS)).isEqualTo("key");
    }

    @Test
    void theRedissonBackendIsRefusedWhereAReplicaCannotBeWaitedFor() {
        RedisServer replica = RedisServer.start("--replicaof", Loopback.HOST, String.valueOf(server.port()));
        opened.push(replica);
        server.await("INFO replication", "state=online");
        server.call("ACL SETUSER default -wait");

        assertRedissonBackendRefused("lockonce.redis.replica-acks=0");
    }

    @Test
    void theRedissonBackendIsRefusedWithoutTheCommandsOfRedissonsHash() {
        server.call("ACL SETUSER default -hincrby -hkeys");

        assertRedissonBackendRefused("+hkeys +hincrby");
    }

    private void assertRedissonBackendRefused(String cure) {
        try (LockEngine jvm = LockEngine.builder(RedissonLockBackend.using(single(), RedisOptions.DEFAULTS, "lockonce"))
                .build()) {
            assertThatThrownBy(jvm.connect().toCompletableFuture()::join)
                    .cause()
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining(cure);
        }
    }

    private static void assertStored(LockEngine jvm, RedisServer primary, String key) {
        try (LockHandle lock = jvm.acquire(LockRequest.of(key).waitTime(Duration.ofSeconds(30)))) {
            assertThat(primary.call("KEYS *:lock:*")).isEqualTo(List.of(LAYOUT.lock(key)));
        }
    }

    private RedissonClient single() {
        return client(config -> config.useSingleServer().setAddress("redis://" + server.address()));
    }

    private RedissonClient client(Consumer<Config> settings) {
        Config config = new Config().setThreads(2).setNettyThreads(2);
        settings.accept(config);
        RedissonClient client = Redisson.create(config);
        opened.push(() -> client.shutdown(0, 2, TimeUnit.SECONDS));
        return client;
    }

    private static RedisLockBackend backend(RedissonClient client) {
        return new RedisLockBackend(RedissonScriptRunners.using(client, RedisOptions.DEFAULTS), "lockonce");
    }

    private LockEngine engine(RedissonClient client) {
        LockEngine engine = LockEngine.builder(backend(client)).build();
        opened.push(engine);
        engine.connect().toCompletableFuture().join();
        return engine;
    }
}

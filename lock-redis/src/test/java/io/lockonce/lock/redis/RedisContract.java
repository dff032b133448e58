package io.lockonce.lock.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.AclSetuserArgs;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.sync.RedisCommands;
import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.BackendListener;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.test.RemoteLockBackendContract;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisServer;
import io.lockonce.test.server.TestCertificate;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.IntUnaryOperator;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionSynchronizationUtils;

/** The contract, and what is particular to Redis, for either driver. */
abstract class RedisContract extends RemoteLockBackendContract {

    private static final KeyLayout LAYOUT = new KeyLayout("lockonce");
    private static RedisServer server;
    private static RedisClient client;

    private RedisCommands<String, String> redis;

    /** Returns a started factory that is destroyed after the test; with TLS if there is something to trust. */
    abstract RedisConnectionFactory factory(RedisStandaloneConfiguration server, TrustManagerFactory trust);

    @BeforeAll
    static void startServer() {
        server = RedisServer.start();
        client = RedisClient.create(RedisURI.create(Loopback.HOST, server.port()));
    }

    @AfterAll
    static void stopServer() {
        client.shutdown();
        server.close();
    }

    @BeforeEach
    void connect() {
        redis = closeLater(client.connect()).sync();
        redis.flushall();
    }

    @Override
    protected boolean countsTurnsAhead() {
        return true;
    }

    @Override
    protected LockBackend newBackend(IntUnaryOperator ports, Duration lease) {
        return RedisLockBackend.using(factory(at(ports.applyAsInt(server.port())), null), "lockonce");
    }

    @Override
    protected List<String> entriesInStore() {
        List<String> keys = redis.keys("*");
        assertThat(keys).filteredOn(name -> name.endsWith("}:fence")).hasSizeLessThanOrEqualTo(256);
        assertThat(keys).filteredOn(name -> name.endsWith("}:epoch")).hasSizeLessThanOrEqualTo(256);
        return keys.stream()
                .filter(name -> !name.endsWith("}:fence") && !name.endsWith("}:epoch"))
                .toList();
    }

    @Override
    protected void restartServer() {
        server.restart();
    }

    @Override
    protected List<String> reservedSuffixes() {
        return List.of(":lock:", ":queue", "}:fence", "}:lock:a", "}:queue:a", "}:cancelled:");
    }

    @Test
    void storesALockUnderItsDocumentedName() {
        try (LockHandle lock = jvm().acquire(LockRequest.of("order:42"))) {
            assertThat(redis.get("lockonce:{42}:lock:order:42")).startsWith(lock.fencingToken() / 1024 + " ");
            assertThat(redis.pttl("lockonce:{42}:lock:order:42")).isBetween(1L, LONG_LEASE.toMillis());
        }
    }

    @Test
    void tokensRiseWhenTheServersClockIsBehindTheLastOne() {
        LockEngine jvm = jvm();
        long anHourAhead = jvm.execute(key, LockHandle::fencingToken) / 1024 + 3_600_000_000L;
        redis.set(LAYOUT.fence(key), String.valueOf(anHourAhead));
        assertThat(jvm.execute(key, LockHandle::fencingToken)).isEqualTo((anHourAhead + 1) * 1024);
        assertThat(jvm.execute(key, LockHandle::fencingToken)).isEqualTo((anHourAhead + 2) * 1024);
    }

    @Test
    void anAcquireThatArrivesAfterItsCancelLocksNothing() {
        LockBackend backend = bareBackend(LONG_LEASE);
        Claim claim = claim(LONG_LEASE);
        answer(backend.cancel(claim));
        assertThat(answer(backend.acquire(claim, true))).isInstanceOf(AcquireOutcome.Taken.class);
        awaitState(0, 0);
    }

    @Test
    void aReleaseWakesTheNextJvmAndKeepsTheLockForIt() {
        LockBackend holder = bareBackend(LONG_LEASE);
        LockBackend waiter = closeLater(newBackend(port -> port, LONG_LEASE));
        CompletableFuture<String> woken = new CompletableFuture<>();
        answer(waiter.start(new BackendListener() {
            @Override
            public void wake(String key) {
                woken.complete(key);
            }

            @Override
            public void lost(Claim claim, String reason) {}
        }));
        eventually().until(() -> redis.pubsubChannels("lockonce:wake:*").size() == 2);
        Claim first = claim(LONG_LEASE);
        Claim second = claim(LONG_LEASE);
        answer(holder.acquire(first, true));
        answer(waiter.acquire(second, true));

        answer(holder.release(first));
        assertThat(answer(woken)).isEqualTo(key);
        assertThat(answer(holder.acquire(claim(LONG_LEASE), false))).isInstanceOf(AcquireOutcome.Taken.class);
        assertThat(answer(waiter.acquire(second, true))).isInstanceOf(AcquireOutcome.Granted.class);
    }

    @Test
    void deadWaitersDoNotHoldUpTheQueue() throws Exception {
        LockBackend dead = bareBackend(LONG_LEASE);
        LockEngine alive = jvm();
        Future<Long> waiter;
        try (LockHandle lock = jvm().acquire(LockRequest.of(key))) {
            for (int i = 0; i < 30; i++) {
                answer(dead.acquire(claim(LONG_LEASE), true));
            }
            LockRequest request = LockRequest.of(key).waitTime(Duration.ofSeconds(10));
            waiter = inBackground(() -> alive.execute(request, LockHandle::fencingToken));
            awaitState(1, 31);
        }
        assertThat(waiter.get()).isPositive();
    }

    @Test
    void aHolderWhoseKeyIsDeletedIsTold() {
        LockEngine jvm = jvm(port -> port, shortLease());
        assertThatThrownBy(() -> jvm.execute(key, lock -> {
                    redis.del(LAYOUT.lock(key));
                    eventually().until(() -> {
                        Thread.interrupted();
                        return !lock.isHeld();
                    });
                    return 0;
                }))
                .isInstanceOf(LockLostException.class)
                .hasMessageContaining("no longer has it");
    }

    @Test
    void worksAfterTheScriptCacheIsFlushed() {
        LockEngine rival = jvm();
        try (LockHandle lock = jvm(port -> port, shortLease()).acquire(LockRequest.of(key))) {
            redis.scriptFlush();
            assertThat(rival.tryAcquire(LockRequest.of(key).waitTime(shortLease())))
                    .isEmpty();
            redis.scriptFlush();
        }
        assertThat(isFreeFor(rival)).isTrue();
    }

    @Test
    void aHolderRenewsAndReleasesWhileRedisIsOutOfMemory() {
        LockEngine rival = jvm();
        try (LockHandle lock = jvm(port -> port, shortLease()).acquire(LockRequest.of(key))) {
            closeLater(() -> redis.configSet("maxmemory", "0"));
            redis.configSet("maxmemory", "1");
            redis.scriptFlush();
            assertThatThrownBy(() -> rival.acquire(LockRequest.of("other").waitTime(LockRequest.FOREVER)))
                    .isInstanceOf(LockBackendException.class)
                    .hasMessageContaining("OOM");
            eventually().during(shortLease().plusMillis(200)).until(lock::isHeld);
        }
        assertThat(state().holders()).isEmpty();
    }

    @Test
    void worksForAUserWithNoChannelsInAnotherDatabase() throws Exception {
        redis.aclSetuser(
                "shop",
                AclSetuserArgs.Builder.on()
                        .addPassword("s3cret")
                        .keyPattern("lockonce:*")
                        .resetChannels()
                        .allCommands());
        RedisStandaloneConfiguration settings = at(server.port());
        settings.setUsername("shop");
        settings.setPassword("s3cret");
        settings.setDatabase(3);
        LockEngine holder = engine(factory(settings, null));
        LockEngine rival = engine(factory(settings, null));
        redis.select(3);

        Future<Long> waiter;
        try (LockHandle lock = holder.acquire(LockRequest.of(key))) {
            waiter = inBackground(() -> rival.execute(key, LockHandle::fencingToken));
            eventually().until(() -> redis.exists(LAYOUT.queue(key)) == 1);
        }
        assertThat(waiter.get()).isPositive();
        assertThat(entriesInStore()).isEmpty();
    }

    @Test
    void aWrongPasswordEndsEvenAnEndlessWait() {
        RedisStandaloneConfiguration settings = at(server.port());
        settings.setUsername("nobody");
        settings.setPassword("wrong");
        LockEngine jvm = engine(factory(settings, null));
        assertThatThrownBy(() -> jvm.acquire(LockRequest.of(key).waitTime(LockRequest.FOREVER)))
                .isInstanceOf(LockBackendException.class)
                .hasMessageContaining("WRONGPASS");
    }

    @Test
    void locksAtOnceWhileTheApplicationsRedisTransactionIsOpen() {
        RedisConnectionFactory factory = factory(at(server.port()), null);
        StringRedisTemplate template = new StringRedisTemplate(factory);
        template.setEnableTransactionSupport(true);
        LockEngine jvm = engine(factory);

        TransactionSynchronizationManager.initSynchronization();
        TransactionSynchronizationManager.setActualTransactionActive(true);
        try {
            template.opsForValue().set("queued", "1");
            assertThat(jvm.execute(key, lock -> redis.exists(LAYOUT.lock(key))).intValue())
                    .isOne();
            assertThat(redis.get("queued")).isNull();
            TransactionSynchronizationUtils.triggerAfterCompletion(0);
        } finally {
            TransactionSynchronizationManager.clear();
        }
        assertThat(redis.get("queued")).isEqualTo("1");
    }

    @Test
    void usesTheApplicationsTlsSettings(@TempDir Path directory) throws Exception {
        KeyStore keys = TestCertificate.writeTo(directory);
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(keys);
        int port = Loopback.freePort();
        closeLater(RedisServer.start(
                "--tls-port", String.valueOf(port),
                "--tls-cert-file", directory.resolve("cert.pem").toString(),
                "--tls-key-file", directory.resolve("key.pem").toString(),
                "--tls-auth-clients", "no"));
        assertThat(engine(factory(at(port), trust)).execute(key, LockHandle::fencingToken))
                .isPositive();
    }

    private LockEngine engine(RedisConnectionFactory factory) {
        return closeLater(
                LockEngine.builder(RedisLockBackend.using(factory, "lockonce")).build());
    }

    private static RedisStandaloneConfiguration at(int port) {
        return new RedisStandaloneConfiguration(Loopback.HOST, port);
    }
}

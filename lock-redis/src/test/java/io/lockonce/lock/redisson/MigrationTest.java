package io.lockonce.lock.redisson;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.redis.RedisLockBackend;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.BackendListener;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.redis.RedisOptions;
import io.lockonce.test.ContractFixture;
import io.lockonce.test.server.RedisCluster;
import io.lockonce.test.server.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.redisson.config.NameMapper;

/** A fleet in which some code still calls Redisson, and some has moved on to the native backend. */
class MigrationTest extends ContractFixture {

    private final RedisServer server = closeLater(RedisServer.start());
    private RedissonClient client = connect(config -> {});

    @Override
    protected LockBackend newBackend(IntUnaryOperator ports, Duration lease) {
        return RedissonLockBackend.using(client, RedisOptions.DEFAULTS, "lockonce");
    }

    @Override
    protected List<String> entriesInStore() {
        return server.call("KEYS *");
    }

    @ParameterizedTest
    @ValueSource(strings = {"order:42", "{tenant}:42", "订单 a}b"})
    void oldCodeWaitsForAHolderAndIsWokenByItsRelease(String name) throws Exception {
        RLock old = connect(config -> {}).getLock(name);
        Future<Boolean> waiter;
        try (LockHandle lock = jvm().acquire(LockRequest.of(name))) {
            assertThat(old.tryLock()).isFalse();
            waiter = inBackground(() -> old.tryLock(1, TimeUnit.MINUTES));
            server.await("PUBSUB CHANNELS", "redisson_lock__channel");
            // It asks once more after subscribing, and then sleeps for as long as the lease has left.
            eventually().during(Duration.ofMillis(300)).until(() -> !waiter.isDone());
        }
        assertThat(waiter.get(LONG_LEASE.toSeconds() / 2, TimeUnit.SECONDS)).isTrue();
    }

    @Test
    void aWaiterIsKeptOutByOldCodeAndWokenByItsUnlock() {
        RLock old = connect(config -> {}).getLock(key);
        LockBackend backend = closeLater(newBackend(port -> port, LONG_LEASE));
        List<String> woken = new CopyOnWriteArrayList<>();
        answer(backend.start(new BackendListener() {
            @Override
            public void wake(String key) {
                woken.add(key);
            }

            @Override
            public void lost(Claim claim, String reason) {}
        }));
        server.await("PUBSUB NUMPAT", "1");
        server.await("PUBSUB CHANNELS", "lockonce:wake:");
        Claim claim = claim(LONG_LEASE);
        old.lock();
        assertThat(isFreeFor(jvm())).isFalse();
        assertThat(answer(backend.acquire(claim, true))).isInstanceOf(AcquireOutcome.Taken.class);

        woken.clear();
        old.unlock();

        eventually().until(() -> woken.contains(key));
        assertThat(answer(backend.acquire(claim, true))).isInstanceOf(AcquireOutcome.Granted.class);
    }

    @Test
    void aLockedMethodCanCallOldCodeThatTakesTheSameLock() throws Exception {
        RLock old = client.getLock(key);
        try (LockHandle lock = jvm().acquire(LockRequest.of(key))) {
            assertThat(old.tryLock()).isTrue();
            old.unlock();
            assertThat(inBackground(old::tryLock).get()).isFalse();

            // A lease of its own becomes the whole lock's.
            old.lock(4, TimeUnit.SECONDS);
            old.unlock();
            eventually().during(Duration.ofMillis(4_500)).until(old::isLocked);
        }
        assertThat(old.isLocked()).isFalse();
    }

    @Test
    void oldCodeThatCallsALockedMethodKeepsItsLock() {
        RLock old = client.getLock(key);
        old.lock();

        assertThat(isFreeFor(jvm())).isTrue();

        assertThat(old.getHoldCount()).isOne();
        old.unlock();
        assertThat(old.isLocked()).isFalse();
    }

    @Test
    void anAcquireThatArrivesAfterItsCancelLocksNothing() {
        LockBackend backend = bareBackend(LONG_LEASE);
        Claim claim = claim(LONG_LEASE);
        answer(backend.cancel(claim));
        // As if it had passed the first lock already.
        server.call("KEYS lockonce:{*}:cancelled:*").forEach(mark -> server.call("DEL " + mark));

        assertThat(answer(backend.acquire(claim, false))).isInstanceOf(AcquireOutcome.Taken.class);
    }

    @Test
    void holdersExcludeOldCodeAndTheNativeBackendEvenWithMappedNames() {
        client = connect(config -> config.setNameMapper(new NameMapper() {
            @Override
            public String map(String name) {
                return "shop:" + name;
            }

            @Override
            public String unmap(String name) {
                return name.substring("shop:".length());
            }
        }));
        LockEngine moving = jvm();

        assertExclusive(moving, engine(nativeOn(server)));
        try (LockHandle lock = moving.acquire(LockRequest.of(key))) {
            assertThat(client.getLock(key).isHeldByCurrentThread()).isTrue();
        }
    }

    @Test
    void aBridgeExcludesBothSidesWhenTheNativeBackendIsOnAnotherServer() {
        RedisServer other = closeLater(RedisServer.start());
        LockEngine bridge = engine(new RedissonLockBackend(client, RedisOptions.DEFAULTS, nativeOn(other)));

        assertExclusive(
                engine(RedissonLockBackend.using(connect(config -> {}), RedisOptions.DEFAULTS, "lockonce")), bridge);
        assertExclusive(bridge, engine(nativeOn(other)));
    }

    @Test
    void aServerThatCanEvictIsRefused() {
        server.call("CONFIG SET maxmemory 100mb maxmemory-policy allkeys-lfu");

        assertThatThrownBy(this::jvm)
                .hasCauseInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("allkeys-lfu");
    }

    @Test
    void onAClusterOldCodeIsWokenAndAReplicaMustAcknowledge() throws Exception {
        RedisCluster cluster = closeLater(RedisCluster.start());
        Config config = new Config();
        cluster.primaries().forEach(node -> config.useClusterServers().addNodeAddress("redis://" + node.address()));
        client = Clients.create(config, this::closeLater);
        LockEngine jvm = jvm();
        Future<Boolean> waiter;
        try (LockHandle lock = jvm.acquire(LockRequest.of(key))) {
            waiter = inBackground(() -> client.getLock(key).tryLock(1, TimeUnit.MINUTES));
            eventually().during(Duration.ofSeconds(1)).until(() -> !waiter.isDone());
        }
        assertThat(waiter.get(LONG_LEASE.toSeconds() / 2, TimeUnit.SECONDS)).isTrue();

        cluster.replicaOf(cluster.primaryOf("other")).pause();
        assertThatThrownBy(() -> jvm.acquire(LockRequest.of("other").waitTime(Duration.ZERO)))
                .hasMessageContaining("0 of 1 Redis replicas");
        cluster.replicaOf(cluster.primaryOf("other")).resume();
    }

    private void assertExclusive(LockEngine one, LockEngine other) {
        for (List<LockEngine> pair : List.of(List.of(one, other), List.of(other, one))) {
            try (LockHandle lock = pair.get(0).acquire(LockRequest.of(key))) {
                assertThat(isFreeFor(pair.get(1))).isFalse();
            }
        }
    }

    private RedissonClient connect(Consumer<Config> more) {
        return Clients.connect(server.port(), more, this::closeLater);
    }

    private LockEngine engine(LockBackend backend) {
        LockEngine engine = closeLater(LockEngine.builder(backend).build());
        answer(engine.connect());
        return engine;
    }

    private static RedisLockBackend nativeOn(RedisServer server) {
        return RedisLockBackend.connectingTo("redis://" + server.address(), "lockonce");
    }

    @Test
    void aTimeoutNamesOldCodeThatHoldsAndNotTheJvmThatWaitsAhead() {
        RedissonClient old = connect(config -> {});
        old.getLock(key).lock();
        LockEngine ahead = jvm();
        inBackground(() -> ahead.execute(key, lock -> 1));
        awaitState(1, 1);
        assertThatThrownBy(() -> jvm().acquire(LockRequest.of(key).waitTime(Duration.ZERO)))
                .hasMessageContaining("held by \"" + old.getId());
    }
}

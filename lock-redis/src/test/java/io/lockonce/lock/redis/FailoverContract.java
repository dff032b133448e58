package io.lockonce.lock.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.redis.RedisOptions;
import io.lockonce.redis.ScriptRunners;
import io.lockonce.test.ContractFixture;
import io.lockonce.test.server.RedisServer;
import io.lockonce.test.server.ReplicatedRedis;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;

/** What holds on both Sentinel and Cluster when a primary or a replica fails. */
abstract class FailoverContract extends ContractFixture {

    final String lockName = new KeyLayout("lockonce").lock(key);
    Driver driver = Driver.LETTUCE;
    RedisOptions options = RedisOptions.DEFAULTS;
    RedisServer primary;
    RedisServer replica;

    abstract ReplicatedRedis redis();

    @Override
    protected LockBackend newBackend(IntUnaryOperator ports, Duration lease) {
        return new RedisLockBackend(
                ScriptRunners.using(driver.open(redis(), ports, this::closeLater), options), "lockonce");
    }

    @Override
    protected List<String> entriesInStore() {
        return primary.call("KEYS *");
    }

    @BeforeEach
    void findServers() {
        redis().heal();
        primary = redis().primaryOf(lockName);
        replica = redis().replicaOf(primary);
    }

    @ParameterizedTest
    @EnumSource
    void aHolderKeepsItsLockAndTokensRiseThroughAFailover(Driver each) throws Exception {
        driver = each;
        LockEngine rival = jvm();
        // Ahead of the new primary's clock, so that only the replicated record can keep tokens rising.
        primary.call(
                "SET " + new KeyLayout("lockonce").fence(key) + " " + (System.currentTimeMillis() + 3_600_000) * 1000);
        Future<Long> waiter;
        long token;
        try (LockHandle lock = jvm().acquire(LockRequest.of(key).leaseTime(Duration.ofSeconds(15)))) {
            token = lock.fencingToken();
            waiter = inBackground(() -> rival.execute(key, LockHandle::fencingToken));
            awaitState(1, 1);
            long expiry = expiryOn(primary);

            redis().failOver(primary);

            eventually().until(() -> expiryOn(replica) > expiry);
            assertThat(lock.isHeld()).isTrue();
            assertThat(waiter).isNotDone();
        }
        assertThat(waiter.get()).isGreaterThan(token);
    }

    @Test
    void aGrantThatNoReplicaHasIsNeverReportedAndTheApplicationIsNotHeldUp() throws Exception {
        RedisConnectionFactory factory = driver.open(redis(), port -> port, this::closeLater);
        StringRedisTemplate application = new StringRedisTemplate(factory);
        LockEngine jvm = closeLater(
                LockEngine.builder(RedisLockBackend.using(factory, "lockonce")).build());
        jvm.execute(key, LockHandle::fencingToken);
        application.hasKey(lockName);
        replica.pause();
        closeLater(replica::resume);

        Future<LockHandle> call =
                inBackground(() -> jvm.acquire(LockRequest.of(key).waitTime(Duration.ofSeconds(3))));

        // It reads the unconfirmed lock while Lockonce's own connection is blocked, before and after.
        eventually().until(() -> isWaitingForReplica() && application.hasKey(lockName) && isWaitingForReplica());
        assertThatThrownBy(call::get)
                .hasCauseInstanceOf(LockBackendException.class)
                .hasMessageContaining("0 of 1 Redis replicas");
    }

    @Test
    void aPrimaryThatIsCutOffGrantsNothingAndItsHoldersAreTold() throws Exception {
        LockEngine attached = jvm(port -> port, shortLease());
        Future<Boolean> holder = holdInBackground(attached, () -> new CountDownLatch(1).await(1, TimeUnit.MINUTES));

        redis().cutOff(primary);

        assertThatThrownBy(holder::get).hasCauseInstanceOf(LockLostException.class);
        assertThatThrownBy(() -> attached.acquire(
                        LockRequest.of(key).leaseTime(LONG_LEASE).waitTime(Duration.ofSeconds(3))))
                .isInstanceOf(LockBackendException.class);
        assertThat(primary.call("INFO replication").get(0)).contains("role:master", "connected_slaves:0");
    }

    @Test
    void aPrimaryWhoseReplicaHasDiedIsBelievedOnceOthersConfirmIt() {
        LockEngine rival = jvm();
        try (LockHandle lock = jvm(port -> port, Duration.ofSeconds(6)).acquire(LockRequest.of(key))) {
            replica.kill();

            eventually().during(Duration.ofSeconds(6)).until(lock::isHeld);
        }
        assertThat(rival.execute(key, LockHandle::fencingToken)).isPositive();
    }

    @Test
    void aNumberThatIsSetIsRequiredWhateverThePrimaryHas() {
        options = new RedisOptions(2, false);
        LockEngine strict = jvm();
        options = new RedisOptions(0, false);
        LockEngine careless = jvm();

        assertThatThrownBy(() -> strict.acquire(LockRequest.of(key).waitTime(Duration.ZERO)))
                .hasMessageContaining("1 of 2 Redis replicas");
        replica.pause();
        closeLater(replica::resume);
        assertThat(careless.execute(key, LockHandle::fencingToken)).isPositive();
    }

    long expiryOn(RedisServer server) {
        return Long.parseLong(server.call("PEXPIRETIME " + lockName).get(0));
    }

    private boolean isWaitingForReplica() {
        return primary.call("INFO clients").get(0).contains("blocked_clients:1");
    }
}

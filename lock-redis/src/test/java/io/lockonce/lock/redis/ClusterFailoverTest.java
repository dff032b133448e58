package io.lockonce.lock.redis;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spi.Renewal;
import io.lockonce.test.server.RedisCluster;
import io.lockonce.test.server.RedisServer;
import io.lockonce.test.server.ReplicatedRedis;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ClusterFailoverTest extends FailoverContract {

    @AutoClose
    private static final RedisCluster REDIS = RedisCluster.start();

    @Override
    ReplicatedRedis redis() {
        return REDIS;
    }

    @ParameterizedTest
    @EnumSource
    void aHolderKeepsItsLockAndTokensRiseWhileItsSlotMigrates(Driver each) throws Exception {
        driver = each;
        LockEngine rival = jvm();
        primary.call(
                "SET " + new KeyLayout("lockonce").fence(key) + " " + (System.currentTimeMillis() + 3_600_000) * 1000);
        Future<Long> waiter;
        long token;
        try (LockHandle lock = jvm(port -> port, shortLease()).acquire(LockRequest.of(key))) {
            token = lock.fencingToken();
            waiter = inBackground(() -> rival.execute(key, LockHandle::fencingToken));
            awaitState(1, 1);

            Runnable finish = REDIS.beginMigration(lockName);
            eventually().during(shortLease().plusMillis(500)).until(lock::isHeld);
            finish.run();

            RedisServer next = REDIS.primaryOf(lockName);
            long expiry = expiryOn(next);
            eventually().until(() -> expiryOn(next) > expiry);
            assertThat(next).isNotSameAs(primary);
            assertThat(waiter).isNotDone();
        }
        assertThat(waiter.get()).isGreaterThan(token);
    }

    @Test
    void aReaderRenewsWhileItsSlotMigrates() {
        LockBackend backend = bareBackend(LONG_LEASE);
        Claim reader = claim(LONG_LEASE).withLimit(Claim.READER);
        answer(backend.acquire(reader, true));

        Runnable finish = REDIS.beginMigration(lockName);
        List<Renewal> meanwhile;
        try {
            meanwhile = answer(backend.renew(List.of(reader)));
        } finally {
            finish.run();
        }

        assertThat(meanwhile).hasExactlyElementsOfTypes(Renewal.Extended.class);
        assertThat(state().holders()).containsExactly(reader.owner());
        answer(backend.release(reader));
    }
}

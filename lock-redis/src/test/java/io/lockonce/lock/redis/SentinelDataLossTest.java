package io.lockonce.lock.redis;

import io.lockonce.lock.spi.LockBackend;
import io.lockonce.test.server.RedisSentinels;
import io.lockonce.test.server.RedisServer;
import java.time.Duration;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;

class SentinelDataLossTest extends DataLossContract {

    @AutoClose
    private static final RedisSentinels REDIS = RedisSentinels.start();

    @BeforeEach
    void heal() {
        REDIS.heal();
    }

    @Override
    RedisServer primary() {
        return REDIS.primaryOf(lockName);
    }

    @Override
    protected LockBackend newBackend(IntUnaryOperator ports, Duration lease) {
        return RedisLockBackend.using(Driver.JEDIS.open(REDIS, ports, this::closeLater), "lockonce");
    }
}

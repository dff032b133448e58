package io.lockonce.lock.redis;

import io.lockonce.test.server.RedisSentinels;
import io.lockonce.test.server.ReplicatedRedis;
import org.junit.jupiter.api.AutoClose;

class SentinelTest extends ReplicatedContract {

    @AutoClose
    private static final RedisSentinels REDIS = RedisSentinels.start();

    @Override
    ReplicatedRedis redis() {
        return REDIS;
    }
}

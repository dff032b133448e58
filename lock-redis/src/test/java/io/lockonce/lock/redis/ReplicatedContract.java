package io.lockonce.lock.redis;

import io.lockonce.lock.spi.LockBackend;
import io.lockonce.test.server.RedisServer;
import io.lockonce.test.server.ReplicatedRedis;
import java.time.Duration;
import java.util.List;
import java.util.function.IntUnaryOperator;

abstract class ReplicatedContract extends TopologyContract {

    abstract ReplicatedRedis redis();

    @Override
    protected LockBackend newBackend(IntUnaryOperator ports, Duration lease) {
        return RedisLockBackend.using(Driver.LETTUCE.open(redis(), ports, this::closeLater), "lockonce");
    }

    @Override
    protected List<RedisServer> primaries() {
        return redis().primaries();
    }

    @Override
    protected void restartServer() {
        redis().failOver(redis().primaryOf(new KeyLayout("lockonce").lock(key)));
        redis().heal();
    }
}

package io.lockonce.lock.redis;

import io.lockonce.lock.spi.Ability;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.test.server.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.AutoClose;

class RedLockTest extends TopologyContract {

    @AutoClose
    private static final RedLockServers NODES = new RedLockServers().voting();

    @Override
    protected LockBackend newBackend(IntUnaryOperator ports, Duration lease) {
        return NODES.backend(ports, LONG_LEASE);
    }

    @Override
    protected List<RedisServer> primaries() {
        return NODES.all;
    }

    @Override
    protected Set<Ability> abilities() {
        return Set.of(Ability.ADMINISTRATION);
    }

    @Override
    protected void restartServer() {
        NODES.all.forEach(RedisServer::restart);
        NODES.voting();
    }
}

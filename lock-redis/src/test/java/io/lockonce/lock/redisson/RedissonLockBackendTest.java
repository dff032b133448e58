package io.lockonce.lock.redisson;

import io.lockonce.lock.redis.TopologyContract;
import io.lockonce.lock.spi.Ability;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.redis.RedisOptions;
import io.lockonce.test.server.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.AutoClose;
import org.redisson.api.RedissonClient;

class RedissonLockBackendTest extends TopologyContract {

    @AutoClose
    private static final RedisServer SERVER = RedisServer.start();

    @Override
    protected LockBackend newBackend(IntUnaryOperator ports, Duration lease) {
        RedissonClient client = Clients.connect(ports.applyAsInt(SERVER.port()), config -> {}, this::closeLater);
        return RedissonLockBackend.using(client, RedisOptions.DEFAULTS, "lockonce");
    }

    @Override
    protected List<RedisServer> primaries() {
        return List.of(SERVER);
    }

    @Override
    protected Set<Ability> abilities() {
        return Set.of(Ability.ADMINISTRATION);
    }

    @Override
    protected void restartServer() {
        SERVER.restart();
    }
}

package io.lockonce.lock.redis;

import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;
import org.awaitility.Awaitility;

/** Three independent servers. */
final class RedLockServers implements AutoCloseable {

    static final String RECORD = "lockonce:{redlock}:fence";

    final List<RedisServer> all = Stream.generate(RedisServer::start).limit(3).toList();

    LockBackend backend(IntUnaryOperator ports, Duration maxLease) {
        List<String> nodes = all.stream()
                .map(node -> Loopback.HOST + ":" + ports.applyAsInt(node.port()))
                .toList();
        return RedLockBackend.connectingTo(nodes, maxLease, false, "lockonce");
    }

    /** Makes the new nodes vote sooner, through a client whose longest lease is very short. */
    RedLockServers voting() {
        try (LockEngine hasty = LockEngine.builder(backend(port -> port, Duration.ofMillis(100)))
                .build()) {
            hasty.connect();
            Awaitility.await()
                    .atMost(Duration.ofSeconds(30))
                    .until(() -> all.stream().allMatch(RedLockServers::votes));
        }
        return this;
    }

    static boolean votes(RedisServer node) {
        List<String> record = node.call("HMGET " + RECORD + " run fence");
        return record.size() == 2 && node.call("INFO server").get(0).contains(record.get(0));
    }

    @Override
    public void close() {
        all.forEach(RedisServer::close);
    }
}

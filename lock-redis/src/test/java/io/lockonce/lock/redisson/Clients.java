package io.lockonce.lock.redisson;

import io.lockonce.test.server.Loopback;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

final class Clients {

    private Clients() {}

    /** Returns a client with Redisson's defaults, but for fewer idle threads and connections. */
    static RedissonClient connect(int port, Consumer<Config> more, Consumer<AutoCloseable> closeLater) {
        Config config = new Config().setThreads(2).setNettyThreads(2);
        config.useSingleServer()
                .setAddress("redis://" + Loopback.HOST + ":" + port)
                .setConnectionMinimumIdleSize(4);
        more.accept(config);
        return create(config, closeLater);
    }

    static RedissonClient create(Config config, Consumer<AutoCloseable> closeLater) {
        RedissonClient client = Redisson.create(config);
        closeLater.accept(() -> client.shutdown(0, 2, TimeUnit.SECONDS));
        return client;
    }
}

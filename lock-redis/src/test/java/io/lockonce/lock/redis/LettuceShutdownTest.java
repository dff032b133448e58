package io.lockonce.lock.redis;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.lettuce.core.RedisChannelHandler;
import io.lockonce.redis.RedisOptions;
import io.lockonce.redis.ScriptRunner;
import io.lockonce.redis.ScriptRunners;
import io.lockonce.test.server.RedisServer;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

class LettuceShutdownTest {

    @Test
    void aFactoryThatStopsRightAfterLockonceFindsNoConnectionToCloseAgain() {
        Logger lettuce = (Logger) LoggerFactory.getLogger(RedisChannelHandler.class);
        ListAppender<ILoggingEvent> log = new ListAppender<>();
        log.start();
        lettuce.addAppender(log);
        try (RedisServer redis = RedisServer.start()) {
            for (int i = 0; i < 10; i++) {
                LettuceConnectionFactory factory = new LettuceConnectionFactory("127.0.0.1", redis.port());
                factory.start();
                try (ScriptRunner runner = ScriptRunners.using(factory, RedisOptions.DEFAULTS)) {
                    runner.subscribe("news", message -> {});
                    runner.connect().toCompletableFuture().join();
                    redis.await("PUBSUB CHANNELS", "news");
                } finally {
                    factory.destroy();
                }
            }
        } finally {
            lettuce.detachAppender(log);
        }

        assertThat(log.list).filteredOn(event -> event.getLevel() == Level.WARN).isEmpty();
    }
}

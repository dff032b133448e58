package io.lockonce.integrations;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.test.server.RedisServer;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.Lock;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;

/** A stopped application keeps none of Lockonce's connections, and works again once it is started. */
class StopTest {

    record Handle(ConfigurableApplicationContext context) {}

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void onRedis(boolean ownUrl) {
        try (RedisServer redis = RedisServer.start();
                App app = App.of(Handle.class)
                        .with(Library.LOCKS)
                        .redis(redis.port())
                        .set("lockonce.redis.url=" + (ownUrl ? "redis://" + redis.address() : ""))
                        .start()) {
            assertStopsAndStarts(
                    app,
                    () -> redis.call("CLIENT LIST").stream()
                            .flatMap(String::lines)
                            .filter(line -> line.contains("addr=") && !line.contains("cmd=client|list"))
                            .count());
        }
    }

    @Test
    void onADatabase() {
        String url = App.newH2();
        try (App app = App.of(Handle.class)
                .with(Library.LOCKS)
                .database(url)
                .set("lockonce.lock.backend=jdbc", "lockonce.lock.jdbc.initialize-schema=always")
                .start()) {
            HikariDataSource pool = app.bean(HikariDataSource.class);
            assertStopsAndStarts(
                    app,
                    () -> app.bean(JdbcTemplate.class)
                                    .queryForObject("SELECT COUNT(*) FROM INFORMATION_SCHEMA.SESSIONS", Long.class)
                            - pool.getHikariPoolMXBean().getTotalConnections());
        }
    }

    private static void assertStopsAndStarts(App app, Callable<Long> connections) {
        ConfigurableApplicationContext context = app.bean(Handle.class).context();
        Lock view = app.bean(LockTemplate.class).asLock("view");
        String key = Runs.newKey();
        IdempotencyRequest request = IdempotencyRequest.ofKey("pay", key).transactional(false);
        for (int round = 0; round < 2; round++) {
            view.lock();
            assertThat(app.template().execute(request, String.class, () -> Runs.result(key)))
                    .isEqualTo("run 1");
            view.unlock();
            Background.eventually().until(connections, count -> count > 0);

            context.stop();

            Background.eventually().atMost(Duration.ofSeconds(10)).until(connections, count -> count == 0);
            context.start();
        }
    }
}

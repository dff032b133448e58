package io.lockonce.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.redis.RedisLockBackend;
import io.lockonce.support.SetupException;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisServer;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.NestedExceptionUtils;

/** Applications for tests, and a second engine that competes for their locks. */
public final class TestApps {

    private TestApps() {}

    static ApplicationContextRunner bare() {
        return new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(AopAutoConfiguration.class, LockAutoConfiguration.class));
    }

    /** Returns an application whose locks are in memory. */
    public static ApplicationContextRunner local() {
        return bare().withPropertyValues("lockonce.lock.backend=local");
    }

    static ApplicationContextRunner on(RedisServer redis) {
        return bare().withConfiguration(AutoConfigurations.of(DataRedisAutoConfiguration.class))
                .withPropertyValues(
                        "spring.data.redis.host=" + Loopback.HOST, "spring.data.redis.port=" + redis.port());
    }

    static String url(int port) {
        return "redis://" + Loopback.HOST + ":" + port;
    }

    static LockEngine rivalOn(RedisServer redis) {
        return LockEngine.builder(RedisLockBackend.connectingTo(url(redis.port()), "lockonce"))
                .build();
    }

    /** Asks from another thread, which cannot re-enter. */
    static boolean isFree(LockTemplate locks, String key) {
        return elsewhere(() -> {
            Optional<LockHandle> lock = locks.tryAcquire(LockRequest.of(key).waitTime(Duration.ZERO));
            lock.ifPresent(LockHandle::close);
            return lock.isPresent();
        });
    }

    static <T> T elsewhere(Supplier<T> task) {
        return inBackground(task).join();
    }

    static <T> CompletableFuture<T> inBackground(Supplier<T> task) {
        return CompletableFuture.supplyAsync(task, runnable -> new Thread(runnable).start());
    }

    /** Puts locks in use, without which nothing is checked. */
    static class Locking {

        @DistributedLock
        void run() {}
    }

    static void assertRefused(ApplicationContextRunner app, String... phrases) {
        app.withBean(Locking.class)
                .run(context -> assertThat(NestedExceptionUtils.getMostSpecificCause(
                                Objects.requireNonNull(context.getStartupFailure(), "the application started")))
                        .isInstanceOf(SetupException.class)
                        .hasMessageContainingAll(phrases));
    }
}

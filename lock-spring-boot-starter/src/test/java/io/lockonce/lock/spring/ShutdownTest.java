package io.lockonce.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.test.server.RedisServer;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ShutdownTest {

    @AutoClose
    private static final RedisServer REDIS = RedisServer.start();

    @AutoClose
    private final LockEngine rival = TestApps.rivalOn(REDIS);

    private final String key = UUID.randomUUID().toString();
    private final CompletableFuture<Boolean> mayFinish = new CompletableFuture<>();

    @Test
    void aHolderKeepsItsLockUntilItFinishesWhileNewCallsAreRefused() {
        TestApps.on(REDIS).withPropertyValues("lockonce.lock.lease-time=2s").run(context -> {
            LockTemplate locks = context.getBean(LockTemplate.class);
            CompletableFuture<Boolean> holder = hold(locks);

            CompletableFuture<Void> closing = CompletableFuture.runAsync(context::close);

            await().untilAsserted(() -> assertThatThrownBy(() -> locks.execute("other", LockHandle::key))
                    .hasMessageContaining("shutting down"));
            assertThat(rival.tryAcquire(LockRequest.of(key).waitTime(Duration.ofSeconds(3))))
                    .isEmpty();
            assertThat(closing).isNotDone();
            mayFinish.complete(true);
            assertThat(holder.join()).isTrue();
            closing.join();
            assertThat(TestApps.isFree(rival, key)).isTrue();
        });
    }

    @Test
    void aHolderThatOutlastsTheGraceIsToldAndItsLeaseIsLeftToLapse() {
        TestApps.on(REDIS)
                .withPropertyValues("lockonce.lock.shutdown-grace=100ms")
                .run(context -> {
                    CompletableFuture<Boolean> holder = hold(context.getBean(LockTemplate.class));

                    context.close();

                    mayFinish.complete(true);
                    assertThatThrownBy(holder::join).hasCauseInstanceOf(LockLostException.class);
                    assertThat(TestApps.isFree(rival, key)).isFalse();
                });
    }

    @Test
    void locksWorkAgainWhenAStoppedApplicationIsStarted() {
        TestApps.on(REDIS).run(context -> {
            context.stop();
            context.start();

            assertThat(context.getBean(LockTemplate.class).execute(key, LockHandle::isHeld))
                    .isTrue();
        });
    }

    private CompletableFuture<Boolean> hold(LockTemplate locks) {
        CompletableFuture<Boolean> entered = new CompletableFuture<>();
        CompletableFuture<Boolean> holder =
                TestApps.inBackground(() -> locks.execute(key, lock -> entered.complete(true) && mayFinish.join()));
        entered.join();
        return holder;
    }
}

package io.lockonce.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.UnsynchronizedAppenderBase;
import io.lockonce.lock.AsyncLockHandle;
import io.lockonce.lock.LockException;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.redis.RedisLockBackend;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spi.LockObserver;
import io.lockonce.lock.spi.Renewal;
import io.lockonce.test.ContractFixture;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisServer;
import io.lockonce.test.server.Relay;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.slf4j.LoggerFactory;

/** Users' code that never returns, in each place that the engine calls it. */
@org.junit.jupiter.api.parallel.Isolated
class SlowCallbackTest extends ContractFixture {

    @AutoClose
    private static final RedisServer SERVER = RedisServer.start();

    private final CompletableFuture<Void> never = new CompletableFuture<>();

    @Override
    protected LockBackend newBackend(IntUnaryOperator ports, Duration lease) {
        return RedisLockBackend.connectingTo(
                "redis://" + Loopback.HOST + ":" + ports.applyAsInt(SERVER.port()), "lockonce");
    }

    @Override
    protected List<String> entriesInStore() {
        return SERVER.call("KEYS *");
    }

    enum Stuck {
        LISTENERS,
        OBSERVER,
        APPENDER
    }

    @ParameterizedTest
    @EnumSource
    void anotherLockIsRenewedAndThenToldOfItsLoss(Stuck stuck) {
        Relay relay = closeLater(new Relay());
        LockEngine jvm = jvm(relay::route, Duration.ofSeconds(1));
        closeLater(() -> never.complete(null));
        if (stuck == Stuck.OBSERVER) {
            jvm.observe(new StuckObserver());
        } else if (stuck == Stuck.APPENDER) {
            blockLogging();
        }
        for (int i = 0; i < 40; i++) {
            answer(jvm.acquireAsync(LockRequest.of(key + i).maxHold(Duration.ofMillis(500))))
                    .onLost(stuck == Stuck.LISTENERS ? never::join : () -> {});
        }
        AsyncLockHandle lock = answer(jvm.acquireAsync(LockRequest.of(key).leaseTime(shortLease())));
        CompletableFuture<Void> listener = new CompletableFuture<>();
        lock.onLost(() -> listener.complete(null));
        CompletionStage<LockLostException> loss = lock.whenLost();

        eventually().during(shortLease().plusMillis(500)).until(lock::isHeld);
        relay.cut();

        assertThat(answer(loss)).hasMessageContaining("did not confirm");
        answer(listener);
    }

    private void blockLogging() {
        var logger = (ch.qos.logback.classic.Logger) LoggerFactory.getLogger("io.lockonce");
        UnsynchronizedAppenderBase<ILoggingEvent> appender = new UnsynchronizedAppenderBase<>() {
            @Override
            protected void append(ILoggingEvent event) {
                never.join();
            }
        };
        appender.start();
        logger.addAppender(appender);
        closeLater(() -> logger.detachAppender(appender));
    }

    private final class StuckObserver implements LockObserver, LockObserver.Attempt {
        @Override
        public Attempt begin(String name, String backend, String key) {
            return this;
        }

        @Override
        public void renewed(String backend, Renewal answer) {
            never.join();
        }

        @Override
        public void refused(LockException failure) {}

        @Override
        public void acquired() {}

        @Override
        public void ended(boolean lost) {
            never.join();
        }
    }
}

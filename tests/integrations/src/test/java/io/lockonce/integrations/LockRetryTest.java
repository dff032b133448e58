package io.lockonce.integrations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.resilience4j.retry.annotation.Retry;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.LockTimeoutException;
import io.lockonce.lock.spring.DistributedLock;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.resilience.annotation.EnableResilientMethods;
import org.springframework.resilience.annotation.Retryable;
import org.springframework.retry.annotation.Backoff;
import org.springframework.retry.annotation.EnableRetry;

/** Retries and fallbacks around a locked method. */
class LockRetryTest {

    @AutoClose
    private static final App APP =
            app(Springs.class, SpringRetrys.class, Resilience4js.class).start();

    private final String key = Runs.newKey();

    private static App.Builder app(Class<?>... beans) {
        return App.of(beans)
                .with(Library.LOCKS, Library.RESILIENCE4J)
                .set("lockonce.lock.backend=local", "lockonce.lock.wait-time=0")
                .set("resilience4j.retry.instances.job.wait-duration=1ms");
    }

    interface Tasks {

        void job(String key, Runnable body);

        void once(String key, Runnable body);
    }

    @EnableResilientMethods
    static class Springs implements Tasks {

        @Override
        @Retryable(maxRetries = 2, delay = 1)
        @DistributedLock(key = "#key", minHold = "1h")
        public void job(String key, Runnable body) {
            body.run();
        }

        @Override
        @Retryable(maxRetries = 2, delay = 1)
        @DistributedLock(key = "#key")
        @Idempotent(name = "spring", key = "#key", payload = "#key")
        public void once(String key, Runnable body) {
            body.run();
        }
    }

    @EnableRetry(proxyTargetClass = true)
    static class SpringRetrys implements Tasks {

        @Override
        @org.springframework.retry.annotation.Retryable(backoff = @Backoff(delay = 1))
        @DistributedLock(key = "#key", minHold = "1h")
        public void job(String key, Runnable body) {
            body.run();
        }

        @Override
        @org.springframework.retry.annotation.Retryable(backoff = @Backoff(delay = 1))
        @DistributedLock(key = "#key")
        @Idempotent(name = "spring-retry", key = "#key", payload = "#key")
        public void once(String key, Runnable body) {
            body.run();
        }
    }

    static class Resilience4js implements Tasks {

        @Override
        @Retry(name = "job")
        @DistributedLock(key = "#key", minHold = "1h")
        public void job(String key, Runnable body) {
            body.run();
        }

        @Override
        @Retry(name = "job")
        @DistributedLock(key = "#key")
        @Idempotent(name = "resilience4j", key = "#key", payload = "#key")
        public void once(String key, Runnable body) {
            body.run();
        }

        @Retry(name = "job", fallbackMethod = "busy")
        @DistributedLock(key = "#key")
        public String withFallback(String key) {
            return "ran";
        }

        public String busy(String key, LockTimeoutException timeout) {
            return "busy";
        }
    }

    static class AsyncJob {

        @Retry(name = "job")
        @DistributedLock(minHold = "1h")
        public CompletableFuture<Void> job() {
            return CompletableFuture.completedFuture(null);
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {Springs.class, SpringRetrys.class, Resilience4js.class})
    void aJobMakesAllItsTriesAndThenKeepsItsMinHold(Class<? extends Tasks> type) {
        Runnable failing = () -> {
            throw new ArithmeticException(Runs.result(key));
        };

        assertThatThrownBy(() -> APP.bean(type).job(key, failing)).hasMessage("run 3");

        APP.bean(type).job(key, failing);
        assertThat(Runs.of(key)).isEqualTo(3);
    }

    @ParameterizedTest
    @ValueSource(classes = {Springs.class, SpringRetrys.class, Resilience4js.class})
    void eachTryTakesTheLockAndCommitsUnderIt(Class<? extends Tasks> type) {
        Set<Long> tokens = new HashSet<>();

        APP.bean(type).once(key, () -> {
            tokens.add(LockHandle.current().fencingToken());
            if (Runs.next(key) < 3) {
                throw new ArithmeticException();
            }
        });

        assertThat(tokens).hasSize(3);
        // A replay waits for the lock, which is so only while that is outside idempotency.
        APP.bean(LockTemplate.class)
                .execute(
                        key,
                        lock -> Background.onAnotherThread(
                                () -> assertThatThrownBy(() -> APP.bean(type).once(key, () -> {}))
                                        .isInstanceOf(LockTimeoutException.class)));
    }

    @Test
    void aFallbackHearsOfATimeout() {
        String answer = APP.bean(LockTemplate.class)
                .execute(
                        key,
                        lock -> Background.onAnotherThread(
                                () -> APP.bean(Resilience4js.class).withFallback(key)));

        assertThat(answer).isEqualTo("busy");
    }

    @Test
    void anAsynchronousJobWithRetriesIsRefused() {
        assertThatThrownBy(() -> app(AsyncJob.class).start().close()).hasStackTraceContaining("later tries");
    }
}

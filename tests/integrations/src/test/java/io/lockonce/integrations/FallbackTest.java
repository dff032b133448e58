package io.lockonce.integrations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.github.resilience4j.bulkhead.BulkheadRegistry;
import io.github.resilience4j.bulkhead.annotation.Bulkhead;
import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker;
import io.github.resilience4j.retry.annotation.Retry;
import io.lockonce.idempotent.Idempotent;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.retry.annotation.Backoff;
import org.springframework.retry.annotation.EnableRetry;
import org.springframework.retry.annotation.Recover;
import org.springframework.retry.annotation.Retryable;
import org.springframework.transaction.annotation.Transactional;

/** Circuit breakers, retries and other advice that can answer in a method's place. */
class FallbackTest {

    @AutoClose
    private static final App APP = App.of(Resilient.class, Retried.class, Guarded.class, Guard.class)
            .with(Library.RESILIENCE4J)
            .set("resilience4j.retry.instances.provider.wait-duration=1ms")
            .set("resilience4j.retry.instances.provider.max-attempts=3")
            .set("resilience4j.bulkhead.instances.provider.max-concurrent-calls=1")
            .start();

    private static final Set<String> SHED = ConcurrentHashMap.newKeySet();

    private final String key = Runs.newKey();

    /** Each method writes a row, and fails until it has been tried a given number of times. */
    static class Flaky {
        @Autowired
        private Effects effects;

        String work(String key, int failures) {
            effects.add(key);
            if (Runs.next(key) <= failures) {
                throw new IllegalStateException("The provider is down");
            }
            return "paid";
        }
    }

    static class Resilient extends Flaky {
        @CircuitBreaker(name = "provider", fallbackMethod = "busy")
        @Idempotent(name = "breaker", key = "#key")
        String behindBreaker(String key, int failures) {
            return work(key, failures);
        }

        @CircuitBreaker(name = "provider", fallbackMethod = "busy")
        @Idempotent(name = "leased-breaker", key = "#key", transactional = false)
        String leasedBehindBreaker(String key, int failures) {
            return work(key, failures);
        }

        @Bulkhead(name = "provider", fallbackMethod = "busy")
        @Idempotent(name = "bulkhead", key = "#key")
        String behindBulkhead(String key, int failures) {
            return work(key, failures);
        }

        @Retry(name = "provider", fallbackMethod = "busy")
        @Transactional
        @Idempotent(name = "resilience4j-retry", key = "#key")
        String retried(String key, int failures) {
            return work(key, failures);
        }

        String busy(String key, int failures, Exception cause) {
            return "busy";
        }
    }

    @EnableRetry
    static class Retried extends Flaky {
        @Retryable(backoff = @Backoff(delay = 1))
        @Transactional
        @Idempotent(name = "spring-retry", key = "#key")
        String transactional(String key, int failures) {
            return work(key, failures);
        }

        @Retryable(backoff = @Backoff(delay = 1))
        @Idempotent(name = "spring-retry-plain", key = "#key")
        String plain(String key, int failures) {
            return work(key, failures);
        }

        @Retryable(backoff = @Backoff(delay = 1))
        @Transactional
        @Idempotent(name = "spring-retry-leased", key = "#key", transactional = false)
        String leased(String key, int failures) {
            return work(key, failures);
        }

        @Recover
        String busy(IllegalStateException cause, String key, int failures) {
            return "busy";
        }
    }

    @Retention(RetentionPolicy.RUNTIME)
    @interface OrBusy {}

    /** An application's own fallback, with no order. */
    @Aspect
    static class Guard {
        @Around("@annotation(io.lockonce.integrations.FallbackTest.OrBusy)")
        Object orBusy(ProceedingJoinPoint call) throws Throwable {
            try {
                return SHED.contains(call.getArgs()[0]) ? "busy" : call.proceed();
            } catch (IllegalStateException e) {
                return "busy";
            }
        }
    }

    static class Guarded extends Flaky {
        @OrBusy
        @Idempotent(name = "guarded", key = "#key")
        String pay(String key, int failures) {
            return work(key, failures);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theAnswerOfAnOpenBreakerIsNotRecorded(boolean leased) {
        Resilient bean = APP.bean(Resilient.class);
        var breaker = APP.bean(CircuitBreakerRegistry.class).circuitBreaker("provider");

        assertRunsOnceLetThrough(
                leased ? bean::leasedBehindBreaker : bean::behindBreaker,
                breaker::transitionToForcedOpenState,
                breaker::reset);
    }

    @Test
    void theAnswerOfAFullBulkheadIsNotRecorded() {
        var bulkhead = APP.bean(BulkheadRegistry.class).bulkhead("provider");

        assertRunsOnceLetThrough(
                APP.bean(Resilient.class)::behindBulkhead, bulkhead::acquirePermission, bulkhead::releasePermission);
    }

    @Test
    void theAnswerOfAnAspectThatSkipsTheMethodIsNotRecorded() {
        assertRunsOnceLetThrough(APP.bean(Guarded.class)::pay, () -> SHED.add(key), () -> SHED.remove(key));
    }

    static Stream<Arguments> fallbacks() {
        return Stream.of(
                arguments(method("Resilience4j's breaker", APP.bean(Resilient.class)::behindBreaker), 1),
                arguments(method("Resilience4j's retry", APP.bean(Resilient.class)::retried), 3),
                arguments(method("Spring Retry", APP.bean(Retried.class)::plain), 3),
                arguments(method("an aspect with no order", APP.bean(Guarded.class)::pay), 1));
    }

    @ParameterizedTest
    @MethodSource("fallbacks")
    void aFallbackForAnExceptionLeavesNeitherARecordNorARow(BiFunction<String, Integer, String> method, int tries) {
        assertThat(method.apply(key, tries)).isEqualTo("busy");

        assertThat(method.apply(key, tries)).isEqualTo("paid");
        assertThat(method.apply(key, tries)).isEqualTo("paid");
        assertThat(APP.effects().count(key)).isOne();
    }

    static Stream<Named<BiFunction<String, Integer, String>>> retries() {
        Retried retried = APP.bean(Retried.class);
        return Stream.of(
                method("Spring Retry with @Transactional", retried::transactional),
                method("Spring Retry without @Transactional", retried::plain),
                method("Spring Retry under a lease", retried::leased),
                method("Resilience4j", APP.bean(Resilient.class)::retried));
    }

    @ParameterizedTest
    @MethodSource("retries")
    void eachTryHasATransactionOfItsOwn(BiFunction<String, Integer, String> method) {
        assertThat(method.apply(key, 2)).isEqualTo("paid");

        assertThat(method.apply(key, 2)).isEqualTo("paid");
        assertThat(Runs.of(key)).isEqualTo(3);
        assertThat(APP.effects().count(key)).isOne();
    }

    private void assertRunsOnceLetThrough(BiFunction<String, Integer, String> method, Runnable shut, Runnable open) {
        shut.run();
        try {
            assertThat(method.apply(key, 0)).isEqualTo("busy");
        } finally {
            open.run();
        }

        assertThat(method.apply(key, 0)).isEqualTo("paid");
        assertThat(method.apply(key, 0)).isEqualTo("paid");
        assertThat(Runs.of(key)).isOne();
    }

    private static Named<BiFunction<String, Integer, String>> method(
            String name, BiFunction<String, Integer, String> method) {
        return named(name, method);
    }
}

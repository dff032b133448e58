package io.lockonce.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.lockonce.lock.LockException;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.local.LocalLockBackend;
import io.lockonce.lock.spi.LockBackend;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.AnnotationCacheOperationSource;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.interceptor.CacheInterceptor;
import reactor.core.publisher.Mono;

class CacheGuardTest {

    private final LocalLockBackend store = new LocalLockBackend();
    private final CacheManager shared = new ConcurrentMapCacheManager();

    @EnableCaching
    static class Caching {}

    static class Catalog {

        @Cacheable(cacheNames = "prices", key = "#id", sync = true)
        public String price(Object id, Supplier<String> load) {
            return load.get();
        }

        @Cacheable(cacheNames = "prices", key = "#id", sync = true)
        public Mono<String> priceLater(Object id, Supplier<String> load) {
            return Mono.fromSupplier(load);
        }
    }

    private ApplicationContextRunner app(String... properties) {
        return TestApps.bare()
                .withBean(LockBackend.class, store::peer)
                .withBean(CacheManager.class, () -> shared)
                .withUserConfiguration(Caching.class)
                .withBean(Catalog.class)
                .withPropertyValues(properties);
    }

    @Test
    void aMissLoadsUnderALockAndAHitTakesNone() {
        app("lockonce.lock.cache.enabled=true").run(context -> {
            Catalog catalog = context.getBean(Catalog.class);
            Supplier<String> locksHeld = () -> store.size() + " held";
            assertThat(catalog.price(List.of(1, 2), locksHeld)).isEqualTo("1 held");
            await().until(() -> store.size() == 0);
            assertThat(catalog.priceLater(2, locksHeld).block()).isEqualTo("1 held");
            assertThat(catalog.price(3, () -> null)).isNull();

            context.getBean(LockEngine.class).drain();
            assertThat(catalog.price(List.of(1, 2), locksHeld)).isEqualTo("1 held");
            assertThat(catalog.priceLater(2, locksHeld).block()).isEqualTo("1 held");
            assertThat(catalog.price(3, locksHeld)).isNull();
            assertThatThrownBy(() -> catalog.price(4, locksHeld)).isInstanceOf(LockException.class);
        });
    }

    @Test
    void aLoadThatFailsPassesItsExceptionAndLetsTheNextTry() {
        app("lockonce.lock.cache.enabled=true").run(context -> {
            Catalog catalog = context.getBean(Catalog.class);
            assertThatThrownBy(() -> catalog.price(1, () -> {
                        throw new ArithmeticException();
                    }))
                    .isInstanceOf(ArithmeticException.class);
            assertThat(catalog.price(1, () -> "second")).isEqualTo("second");
            assertThatThrownBy(() -> catalog.price(new Object(), () -> ""))
                    .hasMessageContaining("differs between JVMs");
        });
    }

    @Test
    void aWrongSettingIsReportedWithTheOtherProblems() {
        TestApps.assertRefused(
                app(
                        "lockonce.lock.cache.enabled=true",
                        "lockonce.lock.cache.wait-time=soon",
                        "lockonce.lock.backend=x"),
                "2 problems",
                "lockonce.lock.cache.wait-time",
                "lockonce.lock.backend");
    }

    @SuppressWarnings("serial")
    static class OwnInterceptor extends CacheInterceptor {
        OwnInterceptor() {
            setCacheOperationSources(new AnnotationCacheOperationSource());
        }
    }

    @Test
    void soIsAnInterceptorThatCannotBeGuarded() {
        TestApps.assertRefused(
                TestApps.bare()
                        .withBean(CacheManager.class, () -> shared)
                        .withBean(OwnInterceptor.class)
                        .withPropertyValues("lockonce.lock.cache.enabled=true"),
                "2 problems",
                "cannot guard",
                "no store");
    }

    @Test
    void itIsOffUnlessAskedFor() {
        app().run(context -> assertThat(context.getBean(Catalog.class).price(1, () -> store.size() + " held"))
                .isEqualTo("0 held"));
    }
}

package io.lockonce.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockMode;
import io.lockonce.support.DirectCall;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.convert.converter.Converter;
import org.springframework.transaction.support.TransactionTemplate;
import reactor.core.publisher.Mono;

/** Calls that look like a call through {@code this}, or are one, and still have their lock. */
class SafeSelfCallTest {

    @Retention(RetentionPolicy.RUNTIME)
    @interface Safe {}

    record Order(String sku) {}

    static class Stock {
        @DistributedLock(name = "stock", key = "#sku")
        public String deduct(String sku) {
            return LockHandle.current().key();
        }
    }

    @Safe
    static class InjectedSelf extends Stock {
        @Lazy
        @Autowired
        InjectedSelf self = this;

        String buy(String sku) {
            return self.deduct(sku);
        }
    }

    @Safe
    static class AnotherInstance extends Stock {
        void buy(Stock other, List<String> skus) {
            Stock chosen = this;
            skus.add(chosen.toString());
            chosen = other;
            skus.forEach(chosen::deduct);
        }
    }

    @Safe
    static class Recursion {
        @DistributedLock(name = "node", key = "#id")
        void retry(long id, int attempts) {
            if (attempts > 0) {
                retry(id, attempts - 1);
            }
        }

        @DistributedLock
        long factorial(long n) {
            return n == 0 ? 1 : n * factorial(n - 1);
        }
    }

    @Safe
    static class CallsSuper extends Stock {
        @Override
        public String deduct(String sku) {
            return super.deduct(sku.strip());
        }
    }

    @Safe
    static class Overloads extends Stock {
        @DistributedLock(name = "stock", key = "#item", waitTime = "1s")
        void deduct(long count, String item) {
            for (long i = 0; i < count; i++) {
                helper(item);
            }
        }

        @DistributedLock(name = "stock", key = "#order.sku")
        void deduct(Order order) {
            deduct(1, order.sku());
        }

        private void helper(String sku) {
            deduct(sku);
        }
    }

    @Safe
    static class SeveralKeys extends Stock {
        @DistributedLock(name = "stock", key = "{#from, #to}")
        void swap(String from, String to) {
            deduct(from);
            deduct(to);
        }

        @DistributedLock(name = "stock", key = "#skus")
        void deductAll(List<String> skus) {
            skus.forEach(this::deduct);
            skus.stream()
                    .filter(sku -> !sku.isEmpty())
                    .sorted()
                    .map(this::deduct)
                    .forEach(key -> {});
            deduct(skus.get(0));
            for (String sku : skus) {
                deduct(sku);
            }
        }
    }

    @Safe
    static class WriterReads {
        @DistributedLock(name = "price", key = "#id")
        void write(int id) {
            read((long) id);
        }

        @DistributedLock(name = "price", key = "#p0", mode = LockMode.READ)
        void read(Long id) {}
    }

    @Safe
    static class CallbacksOnTheSameThread extends Stock {
        @DistributedLock(name = "stock", key = "#sku")
        void buy(String sku, List<String> users, TransactionTemplate transaction) {
            users.forEach(user -> deduct(sku));
            transaction.executeWithoutResult(status -> deduct(sku));
            twice(new Runnable() {
                @Override
                public void run() {
                    deduct(sku);
                }
            });
        }

        private static void twice(Runnable work) {
            work.run();
            work.run();
        }
    }

    @Safe
    static class WithinTheReturnedPublisher {
        @DistributedLock(name = "stock", key = "#sku")
        Mono<String> buy(String sku) {
            return Mono.just(1).flatMap(count -> deduct(sku));
        }

        @DistributedLock(name = "stock", key = "#sku")
        Mono<String> deduct(String sku) {
            return Mono.just(sku);
        }
    }

    @Safe
    static class Marked extends Stock {
        void buy(List<String> skus) {
            DirectCall.on(this).deduct("a");
            skus.forEach(DirectCall.on(this)::deduct);
        }
    }

    @Safe
    static class InheritsCombinators implements Function<String, String> {
        @Override
        @DistributedLock
        public String apply(String sku) {
            return sku;
        }
    }

    @Safe
    static class InheritsSpringsCombinators implements Converter<String, String> {
        @Override
        @DistributedLock
        public String convert(String sku) {
            return sku;
        }
    }

    @Safe
    static class SourceOfAnEvent extends Stock {
        void announce(ApplicationEventPublisher events) {
            events.publishEvent(new ApplicationEvent(this) {
                private static final long serialVersionUID = 1;
            });
        }
    }

    @Safe
    static class FinalCaller extends Stock {
        final String buy(String sku) {
            return deduct(sku);
        }
    }

    static Stream<Class<?>> beans() {
        return Stream.of(SafeSelfCallTest.class.getDeclaredClasses())
                .filter(type -> type.isAnnotationPresent(Safe.class));
    }

    @ParameterizedTest
    @MethodSource("beans")
    void theApplicationStarts(Class<?> bean) {
        TestApps.local().withBean(bean).run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void theCureTakesTheLock() {
        TestApps.local()
                .withBean(InjectedSelf.class)
                .run(context ->
                        assertThat(context.getBean(InjectedSelf.class).buy("a")).isEqualTo("stock:a"));
    }

    @Test
    void aFinalMethodRunsOnTheProxyAndSoTakesTheLock() {
        TestApps.local()
                .withBean(FinalCaller.class)
                .run(context ->
                        assertThat(context.getBean(FinalCaller.class).buy("a")).isEqualTo("stock:a"));
    }
}

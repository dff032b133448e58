package io.lockonce.lock.spring;

import io.lockonce.lock.LockMode;
import io.lockonce.support.DirectCall;
import jakarta.annotation.PostConstruct;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.context.SmartLifecycle;
import org.springframework.scheduling.TaskScheduler;
import reactor.core.publisher.Mono;

/** Calls through {@code this} that would run a locked method without its lock. */
class SelfCallRefusalTest {

    /** The caller that the failure must name. */
    @Retention(RetentionPolicy.RUNTIME)
    @interface Caller {
        String value() default "buy";
    }

    static class Stock {
        @DistributedLock(name = "stock", key = "#sku")
        public void deduct(String sku) {}
    }

    @Caller
    static class Plain extends Stock {
        void buy(String sku) {
            deduct(sku);
        }
    }

    @Caller
    static class ThroughHelpers extends Stock {
        void buy(long count, double price, String sku) {
            try {
                helper(count * 2, sku);
            } catch (IllegalStateException e) {
                throw new IllegalArgumentException("at " + price, e);
            }
        }

        private void helper(long count, String sku) {
            if (count > 0) {
                helper(count - 1, sku);
            } else {
                deduct(sku);
            }
        }
    }

    @Caller
    static class ThroughLocalsAndCasts extends Stock {
        void buy(Stock other, boolean mine) {
            Object chosen = mine ? me() : other;
            Objects.requireNonNull((Stock) chosen).deduct("a");
        }

        private Object me() {
            return this;
        }
    }

    @Caller
    static class InCatch extends Stock {
        void buy(Stock other, Runnable work) {
            Stock chosen = other;
            try {
                chosen = this;
                work.run();
            } catch (IllegalStateException e) {
                chosen.deduct("a");
            }
        }
    }

    @Caller
    static class InLambda extends Stock {
        void buy(List<String> skus) {
            skus.forEach(sku -> deduct(sku.strip()));
        }
    }

    @Caller
    static class MethodReference extends Stock {
        void buy(List<String> skus) {
            skus.forEach(this::deduct);
        }
    }

    @Caller
    static class UnboundReference extends Stock {
        void buy() {
            BiConsumer<Stock, String> action = Stock::deduct;
            action.accept(this, "a");
        }
    }

    @Caller
    static class InAnonymousClass extends Stock {
        void buy() {
            new Thread() {
                @Override
                public void run() {
                    deduct("a");
                }
            }.start();
        }
    }

    @Caller
    static class InInnerClass extends Stock {
        private final Clerk clerk = new Clerk();

        void buy() {
            clerk.sell();
        }

        class Clerk {
            void sell() {
                class Till {
                    void ring() {
                        deduct("a");
                    }
                }
                new Till().ring();
            }
        }
    }

    @Caller
    static class ThroughAField extends Stock {
        private final Stock self = this;

        void buy() {
            self.deduct("a");
        }
    }

    @Caller
    static class ThroughSuper extends Stock {
        void buy() {
            super.deduct("a");
        }
    }

    abstract static class Template<T> {
        void buy(T item) {
            deduct(item);
        }

        abstract void deduct(T item);
    }

    @Caller
    static class ThroughABridge extends Template<String> {
        @Override
        @DistributedLock
        void deduct(String item) {}
    }

    interface Seller {
        void deduct(String sku);

        default void buy() {
            deduct("a");
        }
    }

    @Caller
    static class InDefaultMethod extends Stock implements Seller {}

    interface Shop extends Seller {}

    @Caller
    static class InInheritedDefaultMethod extends Stock implements Shop {}

    static final class Helpers {
        static final Map<String, Consumer<String>> HANDLERS = new ConcurrentHashMap<>();

        private Helpers() {}

        static void sell(Stock stock) {
            stock.deduct("a");
        }

        static void register(Consumer<String> handler) {
            HANDLERS.put("a", handler);
        }
    }

    @Caller
    static class InStaticHelper extends Stock {
        void buy() {
            Helpers.sell(this);
        }
    }

    record Decorator(Stock stock) {
        void sell() {
            stock.deduct("a");
        }
    }

    @Caller
    static class InDecorator extends Stock {
        void buy() {
            new Decorator(this).sell();
        }
    }

    @Caller
    static class InOwnProxy implements Runnable {
        Object buy() {
            return Proxy.newProxyInstance(
                    getClass().getClassLoader(),
                    new Class<?>[] {Runnable.class},
                    (proxy, method, arguments) -> method.invoke(this, arguments));
        }

        @Override
        @DistributedLock
        public void run() {}
    }

    @Caller("constructor")
    static class InConstructor extends Stock {
        InConstructor() {
            deduct("a");
        }
    }

    @Caller("warmUp")
    static class InPostConstruct extends Stock {
        @PostConstruct
        @SuppressWarnings("UnusedMethod")
        private void warmUp() {
            deduct("a");
        }
    }

    @Caller("register")
    static class InRegistry implements Consumer<String> {
        void register() {
            Helpers.register(this);
        }

        @Override
        @DistributedLock
        public void accept(String sku) {}
    }

    @Caller("schedule")
    static class HandedToAScheduler implements Runnable {
        void schedule(TaskScheduler scheduler) {
            scheduler.scheduleAtFixedRate(this, Duration.ofHours(1));
        }

        @Override
        @DistributedLock
        public void run() {}
    }

    @Caller("SmartLifecycle.stop")
    static class InInheritedLibraryMethod implements SmartLifecycle {
        @Override
        public void start() {}

        @Override
        @DistributedLock
        public void stop() {}

        @Override
        public boolean isRunning() {
            return false;
        }
    }

    @Caller
    static class UnderAnotherName extends Stock {
        @DistributedLock(name = "order", key = "#sku")
        void buy(String sku) {
            deduct(sku);
        }
    }

    @Caller
    static class UnderAnotherKey extends Stock {
        @DistributedLock(name = "stock", key = "#sku")
        void buy(String sku, String gift) {
            deduct(gift);
        }
    }

    @Caller("walk")
    static class RecursionToAnotherKey {
        @DistributedLock(name = "node", key = "#id")
        void walk(long id) {
            if (id > 0) {
                walk(id / 2);
            }
        }
    }

    @Caller
    static class UnderAReadLock extends Stock {
        @DistributedLock(name = "stock", key = "#sku", mode = LockMode.READ)
        void buy(String sku) {
            deduct(sku);
        }
    }

    @Caller
    static class UnderAPermit extends Stock {
        @DistributedLock(name = "stock", key = "#sku", permits = 3)
        void buy(String sku) {
            deduct(sku);
        }
    }

    @Caller
    static class UnderOneSegment extends Stock {
        @DistributedLock(name = "stock", key = "#sku", segments = 4, segmentBy = "#user")
        void buy(String sku, String user) {
            deduct(sku);
        }
    }

    @Caller
    static class OnAnotherThread extends Stock {
        @DistributedLock(name = "stock", key = "#sku")
        void buy(String sku, Executor executor) {
            executor.execute(() -> deduct(sku));
        }
    }

    @Caller
    static class InAParallelStream extends Stock {
        @DistributedLock(name = "stock", key = "#sku")
        void buy(String sku, List<String> users) {
            users.parallelStream().forEach(user -> deduct(sku));
        }
    }

    @Caller
    static class AfterReturning extends Stock {
        @DistributedLock(name = "stock", key = "#sku")
        Function<String, String> buy(String sku) {
            return user -> {
                deduct(sku);
                return user;
            };
        }
    }

    @Caller
    static class InASeparateSubscription {
        @DistributedLock(name = "stock")
        Mono<String> buy() {
            deduct().subscribe();
            return Mono.empty();
        }

        @DistributedLock(name = "stock")
        Mono<String> deduct() {
            return Mono.empty();
        }
    }

    @Caller
    static class LockedOnOneWayOnly extends Stock {
        @DistributedLock(name = "stock", key = "#sku")
        void reserve(String sku) {
            helper(sku);
        }

        void buy(String sku) {
            helper(sku);
        }

        private void helper(String sku) {
            deduct(sku);
        }
    }

    @Caller
    static class BesideAMarkedCall extends Stock {
        void buy(String sku) {
            DirectCall.on(this).deduct(sku);
            deduct(sku);
        }
    }

    static Stream<Class<?>> mistakes() {
        return Stream.of(SelfCallRefusalTest.class, EscapingBeans.class)
                .flatMap(holder -> Stream.of(holder.getDeclaredClasses()))
                .filter(type -> type.isAnnotationPresent(Caller.class));
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void aCallThatSkipsTheLockStopsStartUp(Class<?> bean) {
        TestApps.assertRefused(
                TestApps.local().withBean(bean),
                "@DistributedLock on " + bean.getName(),
                "through this",
                bean.getAnnotation(Caller.class).value());
    }

    @Test
    void allCallsAreReportedTogetherEachWithItsCure() {
        TestApps.assertRefused(
                TestApps.local().withBean(Plain.class).withBean(InPostConstruct.class),
                "Plain.buy",
                "Plain.deduct",
                "SelfCallRefusalTest.java:",
                "@Lazy",
                "InPostConstruct.warmUp",
                "ApplicationRunner",
                "DirectCall.on(this)");
    }

    @Test
    void aLazyBeanIsScannedAtStartUp() {
        TestApps.assertRefused(
                TestApps.local().withBean(Plain.class, Plain::new, definition -> definition.setLazyInit(true)),
                "Plain.buy");
    }

    @Test
    void aBeanBehindAJdkProxyIsScanned() {
        TestApps.assertRefused(
                TestApps.local()
                        .withPropertyValues("spring.aop.proxy-target-class=false")
                        .withInitializer(context -> AopConfigUtils.registerAutoProxyCreatorIfNecessary(
                                (BeanDefinitionRegistry) context.getBeanFactory()))
                        .withBean(InDefaultMethod.class),
                "Seller.buy");
    }
}

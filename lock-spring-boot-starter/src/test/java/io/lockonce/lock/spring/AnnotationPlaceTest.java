package io.lockonce.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockHandle;
import io.lockonce.support.SetupException;
import java.lang.reflect.Proxy;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.context.event.EventListener;
import org.springframework.core.env.Environment;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;

/** Wherever the annotation is, and whoever calls the method, it is locked or start-up fails. */
class AnnotationPlaceTest {

    private static final BlockingQueue<String> HELD = new LinkedBlockingQueue<>();

    @EnableScheduling
    static class Job {
        @Scheduled(fixedDelay = 3_600_000)
        @DistributedLock(name = "job", minHold = "0")
        public void run() {
            HELD.add(LockHandle.current().key());
        }
    }

    static class JobInACycle extends Job {
        @Autowired
        @Nullable
        JobInACycle self;
    }

    static class JobWithLazySelf extends Job {
        @Lazy
        @Autowired
        @Nullable
        JobWithLazySelf self;
    }

    static class ListenerInACycle {
        @Autowired
        @Nullable
        ListenerInACycle self;

        @EventListener
        @DistributedLock(name = "event")
        public void on(StringBuilder event) {
            event.append(LockHandle.current().key());
        }
    }

    static class OnBeanMethod {
        @Bean
        @DistributedLock(name = "consumer")
        Consumer<String> consumer() {
            return message -> {};
        }
    }

    static class OnSetter {
        @Autowired
        @DistributedLock
        void setEnvironment(Environment environment) {}
    }

    @Scope(scopeName = "prototype", proxyMode = ScopedProxyMode.TARGET_CLASS)
    static class Cart {
        @DistributedLock(name = "cart")
        String checkOut() {
            return LockHandle.current().key();
        }
    }

    record Till(Cart cart) {}

    interface Client {
        @DistributedLock(name = "client", key = "#id")
        String fetch(String id);
    }

    interface CallingClient extends Client {
        default String fetchFirst() {
            return fetch("1");
        }
    }

    static class FinalProduct {
        @DistributedLock
        final void run() {}
    }

    record Factory(Class<?> type, Object product) implements FactoryBean<Object> {
        /** Makes a client as Feign and MyBatis do. */
        static Factory ofInterface(Class<?> type) {
            return new Factory(
                    type,
                    Proxy.newProxyInstance(
                            type.getClassLoader(),
                            new Class<?>[] {type},
                            (proxy, method, arguments) -> method.getName().equals("hashCode")
                                    ? (Object) 1
                                    : LockHandle.current().key()));
        }

        @Override
        public Object getObject() {
            return product;
        }

        @Override
        public Class<?> getObjectType() {
            return type;
        }
    }

    @Test
    void aScheduledBeanInACycleIsRefused() {
        TestApps.assertRefused(
                TestApps.local().withAllowCircularReferences(true).withBean(JobInACycle.class),
                "JobInACycle.run",
                "@Scheduled",
                "@Lazy");
    }

    @Test
    void aScheduledBeanThatInjectsItselfLazilyIsLocked() {
        TestApps.local()
                .withBean(JobWithLazySelf.class)
                .run(context -> assertThat(HELD.poll(30, TimeUnit.SECONDS)).isEqualTo("job"));
    }

    @Test
    void anEventListenerInACycleIsLocked() {
        TestApps.local()
                .withAllowCircularReferences(true)
                .withBean(ListenerInACycle.class)
                .run(context -> {
                    StringBuilder event = new StringBuilder();
                    context.publishEvent(event);
                    assertThat(event).hasToString("event");
                });
    }

    @Test
    void aBeanMethodIsRefused() {
        TestApps.assertRefused(TestApps.local().withUserConfiguration(OnBeanMethod.class), "consumer", "@Bean");
    }

    @Test
    void anInjectionMethodIsRefused() {
        TestApps.assertRefused(TestApps.local().withBean(OnSetter.class), "setEnvironment", "without their proxy");
    }

    @Test
    void aBeanBehindAScopedProxyIsLocked() {
        TestApps.local()
                .withUserConfiguration(Cart.class, Till.class)
                .run(context -> assertThat(context.getBean(Till.class).cart().checkOut())
                        .isEqualTo("cart"));
    }

    @Test
    void aGeneratedClientIsLocked() {
        TestApps.local()
                .withBean("client", Factory.class, () -> Factory.ofInterface(Client.class))
                .run(context ->
                        assertThat(context.getBean(Client.class).fetch("7")).isEqualTo("client:7"));
    }

    @Test
    void aGeneratedClientsDefaultMethodIsScanned() {
        TestApps.assertRefused(
                TestApps.local().withBean("client", Factory.class, () -> Factory.ofInterface(CallingClient.class)),
                "CallingClient.fetchFirst");
    }

    @Test
    void aFactorysProductIsChecked() {
        TestApps.assertRefused(
                TestApps.local()
                        .withBean("product", Factory.class, () -> new Factory(FinalProduct.class, new FinalProduct())),
                "that is final");
    }

    @Test
    void aProductWhoseTypeIsHiddenIsCheckedWhenItIsMade() {
        TestApps.local()
                .withBean("product", Factory.class, () -> new Factory(Object.class, new FinalProduct()))
                .run(context -> assertThatThrownBy(() -> context.getBean("product"))
                        .hasRootCauseInstanceOf(SetupException.class));
    }
}

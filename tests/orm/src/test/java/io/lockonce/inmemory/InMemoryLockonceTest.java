package io.lockonce.inmemory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.local.LocalLockBackend;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spring.LockAutoConfiguration;
import io.lockonce.lock.spring.internal.boot.BackendProvider;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.spring.InMemoryLockonce;
import io.lockonce.test.spring.TestLocks;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.Lock;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.test.context.ContextConfiguration;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;
import org.springframework.test.context.TestContextManager;
import org.springframework.test.context.TestPropertySource;

/** Runs test classes by hand, to see what happens around their methods. */
class InMemoryLockonceTest {

    @Test
    void aTestWithoutTheAnnotationIsLeftAlone() {
        ApplicationContext context = contextOf(Plain.class);
        assertThat(context.getBeansOfType(LockBackend.class)).isEmpty();
        assertThat(context.getEnvironment().getProperty("lockonce.idempotent.store"))
                .isNull();
    }

    @Test
    void testClassesShareACachedContext() {
        assertThat(contextOf(Heir.class)).isSameAs(contextOf(Switched.class)).isNotSameAs(contextOf(Plain.class));
    }

    @Test
    void theApplicationsOwnBackendIsReplacedAndStaysTheDefault() {
        ApplicationContext context = contextOf(WithOwnBackend.class);
        LockTemplate template = context.getBean(LockTemplate.class);
        try (LockHandle lock = template.acquire(LockRequest.of("account"))) {
            context.getBean(TestLocks.class).assertHeld("account");
            assertThat(isFree(template, "etcd")).isFalse();
            assertThat(isFree(template, "local")).isTrue();
        }
    }

    @Test
    void theBackendThatTheSettingsImplyStaysTheDefault() {
        LockTemplate template = contextOf(WithZooKeeper.class).getBean(LockTemplate.class);
        try (LockHandle lock = template.acquire(LockRequest.of("account"))) {
            assertThat(isFree(template, "zookeeper")).isFalse();
            assertThat(isFree(template, "redis")).isTrue();
        }
    }

    @Test
    void aBackendThatALibraryProvidesIsReplacedAndStaysTheDefault() {
        ApplicationContext context = contextOf(WithProvider.class);
        LockTemplate template = context.getBean(LockTemplate.class);

        try (LockHandle lock = template.acquire(LockRequest.of("account"))) {
            context.getBean(TestLocks.class).assertHeld("account");
            assertThat(isFree(template, "consul")).isFalse();
        }
    }

    @Test
    void theApplicationsOwnTemplateIsRefused() {
        assertThatThrownBy(() -> contextOf(WithOwnTemplate.class))
                .rootCause()
                .hasMessageContaining("own LockTemplate \"template\"");
    }

    @Test
    void withoutAnEngineNoAssertionPasses() {
        TestLocks locks = contextOf(WithoutEngine.class).getBean(TestLocks.class);
        assertThatThrownBy(() -> locks.assertNotHeld("account"))
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("no lock engine");
    }

    @Test
    void aMethodThatLeavesALockOpenOnItsThreadFails() throws Throwable {
        Lock lock = contextOf(Switched.class).getBean(LockTemplate.class).asLock("account");
        assertThatThrownBy(() -> asTestMethod(lock::lock))
                .isInstanceOf(AssertionError.class)
                .hasMessageContaining("still holds [\"account\"]");
        asTestMethod(() -> {});
        lock.unlock();
    }

    @Test
    void aLockOfBackgroundWorkOutlivesTheMethod() throws Throwable {
        LockTemplate template = contextOf(Switched.class).getBean(LockTemplate.class);
        List<LockHandle> held = new ArrayList<>();
        asTestMethod(() -> {
            held.add(template.acquireAsync(LockRequest.of("leader").leaseTime(Duration.ofMillis(2_400)))
                    .join());
            // Past the first renewal, which must not be taken for the start of a minimum hold.
            await().during(Duration.ofMillis(900)).until(held.get(0)::isHeld);
        });
        try (LockHandle lock = held.get(0)) {
            contextOf(Switched.class).getBean(TestLocks.class).assertHeld("leader");
        }
    }

    private static boolean isFree(LockTemplate template, String backend) {
        LockRequest request = LockRequest.of("account").backend(backend).waitTime(Duration.ZERO);
        return template.executeAsync(request, lock -> CompletableFuture.completedFuture(true))
                .exceptionally(taken -> false)
                .join();
    }

    private static ApplicationContext contextOf(Class<?> testClass) {
        return new TestContextManager(testClass).getTestContext().getApplicationContext();
    }

    private static void asTestMethod(Executable body) throws Throwable {
        TestContextManager manager = new TestContextManager(Switched.class);
        Switched test = new Switched();
        Method method = Object.class.getMethod("toString");
        manager.prepareTestInstance(test);
        manager.beforeTestMethod(test, method);
        body.execute();
        manager.afterTestMethod(test, method, null);
    }

    @ImportAutoConfiguration({AopAutoConfiguration.class, LockAutoConfiguration.class})
    static class App {}

    static class OwnBackend {

        @Bean
        LockBackend etcd() {
            return (LockBackend) Proxy.newProxyInstance(
                    getClass().getClassLoader(),
                    new Class<?>[] {LockBackend.class},
                    (proxy, method, arguments) -> switch (method.getName()) {
                        case "name", "toString" -> "etcd";
                        case "hashCode" -> 1;
                        case "equals" -> proxy == arguments[0];
                        case "close" -> null;
                        default -> throw new AssertionError("The real backend was used: " + method);
                    });
        }
    }

    static class Consul extends BackendProvider {

        Consul(ConfigurableApplicationContext context) {
            super(context, "consul", "For Consul, add its client.", Trait.AUTOMATIC);
        }

        @Override
        protected Supplier<LockBackend> factory(String prefix) {
            return () -> {
                throw new AssertionError("The real backend was made");
            };
        }
    }

    static class OwnTemplate {

        @Bean
        LockEngine template() {
            return LockEngine.builder(new LocalLockBackend()).build();
        }
    }

    @ContextConfiguration(classes = App.class)
    @TestPropertySource(properties = "lockonce.lock.backend=local")
    static class Plain {}

    @InMemoryLockonce
    static class Switched extends Plain {}

    static class Heir extends Switched {}

    @InMemoryLockonce
    @ContextConfiguration(classes = {OwnBackend.class, App.class})
    static class WithOwnBackend {}

    @InMemoryLockonce
    @ContextConfiguration(classes = {Consul.class, App.class})
    static class WithProvider {}

    @InMemoryLockonce
    @ContextConfiguration(classes = {OwnTemplate.class, App.class})
    static class WithOwnTemplate {}

    @InMemoryLockonce
    @ContextConfiguration(classes = OwnBackend.class)
    @TestPropertySource(properties = "spring.autoconfigure.exclude=io.lockonce.lock.spring.LockAutoConfiguration")
    static class WithoutEngine {}

    @InMemoryLockonce
    @ContextConfiguration(classes = App.class)
    static class WithZooKeeper {

        @DynamicPropertySource
        static void noServer(DynamicPropertyRegistry properties) {
            properties.add("lockonce.lock.zookeeper.connect-string", () -> Loopback.HOST + ":" + Loopback.freePort());
        }
    }
}

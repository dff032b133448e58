package io.lockonce.integrations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockTemplate;
import io.lockonce.support.SetupException;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisServer;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.aop.framework.Advised;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.MessageSource;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.servlet.HandlerInterceptor;
import tools.jackson.databind.ObjectMapper;

/** An application that has both starters and uses neither. */
@ExtendWith(OutputCaptureExtension.class)
class DependencyAloneTest {

    static class TwoDatabases {

        @Bean
        DataSource orders() {
            return new DriverManagerDataSource(App.newH2());
        }

        @Bean
        DataSource billing() {
            return orders();
        }

        @Bean
        PlatformTransactionManager ordersManager() {
            return new DataSourceTransactionManager(orders());
        }

        @Bean
        PlatformTransactionManager billingManager() {
            return new DataSourceTransactionManager(billing());
        }
    }

    static Stream<Named<BareApp>> setUps() {
        return Stream.of(
                Named.of("nothing", new BareApp()),
                Named.of("HSQLDB", new BareApp().with(Library.JDBC).set("spring.datasource.url=jdbc:hsqldb:mem:alone")),
                Named.of("two databases", new BareApp(TwoDatabases.class)),
                Named.of(
                        "no Redis running",
                        new BareApp()
                                .with(Library.REDIS)
                                .set("spring.data.redis.host=" + Loopback.HOST)
                                .set("spring.data.redis.port=" + Loopback.freePort())),
                Named.of("lazy beans", new BareApp().with(Library.MVC).set("spring.main.lazy-initialization=true")),
                Named.of(
                        "wrong settings",
                        new BareApp()
                                .with(Library.MVC)
                                .set("lockonce.idempotent.kafka.early-attempts=few")
                                .set("lockonce.lock.backend=etcd", "lockonce.lock.max-waiters=many")
                                .set("lockonce.redis.replica-acks=all", "lockonce.idempotent.lease-time=soon")
                                .set("lockonce.idempotent.jdbc.purge-interval=1ms")
                                .set("lockonce.idempotent.max-result-size=1")
                                .set("management.endpoints.web.exposure.include=*")));
    }

    @ParameterizedTest
    @MethodSource("setUps")
    void itStartsHealthyWithNoThreadMeterOrLogLine(BareApp app, CapturedOutput output) {
        Set<Thread> earlier = Thread.getAllStackTraces().keySet();
        try (var context = app.with(Library.ACTUATOR, Library.HEALTH).start()) {
            var health = context.getBean("lockonceHealthIndicator", HealthIndicator.class)
                    .health();

            assertThat(health.getStatus()).isEqualTo(Status.UP);
            assertThat(health.getDetails()).isEmpty();
            assertThat(context.getBean(MeterRegistry.class).getMeters())
                    .noneMatch(meter -> meter.getId().getName().startsWith("lockonce"));
            assertThat(Thread.getAllStackTraces().keySet())
                    .noneMatch(thread -> thread.getName().startsWith("lockonce") && !earlier.contains(thread));
        }
        assertThat(output).doesNotContain("not eligible", "Locks use", "records use", "cannot be reached");
    }

    @Test
    void nothingConnectsOrWritesEvenIfALibraryAsksForEveryBean() {
        try (RedisServer redis = RedisServer.start();
                var context = new BareApp()
                        .with(Library.JDBC, Library.REDIS)
                        .set("spring.data.redis.host=" + Loopback.HOST, "spring.data.redis.port=" + redis.port())
                        .start()) {
            Stream.of(context.getBeanDefinitionNames()).forEach(context::getBean);

            assertThat(redis.call("CLIENT LIST").get(0).lines()).hasSize(1);
            assertThat(context.getBean(JdbcTemplate.class).queryForList("SHOW TABLES"))
                    .isEmpty();
        }
    }

    static class Orders {

        @Transactional
        public void place() {}

        @Async
        public void mail() {}

        @Cacheable("prices")
        public UUID price() {
            return UUID.randomUUID();
        }
    }

    @EnableAsync
    @EnableCaching
    static class Shop {

        @Bean
        static CreationOrder creationOrder() {
            return new CreationOrder(new ArrayList<>());
        }

        @Bean
        CacheManager caches() {
            return new ConcurrentMapCacheManager();
        }

        @Bean
        HandlerInterceptor audit() {
            return new HandlerInterceptor() {};
        }
    }

    record CreationOrder(List<String> names) implements BeanPostProcessor {

        @Override
        public Object postProcessAfterInitialization(Object bean, String name) {
            names.add(name);
            return bean;
        }
    }

    @Test
    void theApplicationsBeansAreAsTheyWere() {
        Supplier<BareApp> shop = () -> new BareApp(Shop.class, Orders.class).with(Library.JDBC, Library.MVC);
        try (var plain = shop.get().withoutLockonce().start();
                var context = shop.get().start()) {
            List<String> names = plain.getBean(CreationOrder.class).names().stream()
                    .filter(plain.getBeanFactory()::containsSingleton)
                    .toList();

            assertThat(shapes(context, names)).isEqualTo(shapes(plain, names));
            List<String> own = List.of("dependencyAloneTest.Shop", "dependencyAloneTest.Orders", "caches", "audit");
            assertThat(context.getBean(CreationOrder.class).names().stream().filter(own::contains))
                    .containsExactlyElementsOf(
                            names.stream().filter(own::contains).toList());
            for (Class<?> type :
                    List.of(ObjectMapper.class, Executor.class, TaskScheduler.class, MessageSource.class)) {
                assertThat(context.getBeanNamesForType(type)).containsExactly(plain.getBeanNamesForType(type));
            }
            assertThat(context.getBean(HandlerInterceptor.class)).isSameAs(context.getBean("audit"));
        }
    }

    /** Returns each bean's class, or for a proxy the classes of its advice. */
    private static Map<String, String> shapes(ConfigurableApplicationContext context, List<String> names) {
        Map<String, String> shapes = new LinkedHashMap<>();
        for (String name : names) {
            Object bean = context.getBean(name);
            Stream<Object> parts = bean instanceof Advised proxy
                    ? Stream.of(proxy.getAdvisors()).map(advisor -> advisor.getAdvice())
                    : Stream.of(bean);
            shapes.put(
                    name, parts.map(part -> part.getClass().getName()).toList().toString());
        }
        return shapes;
    }

    @Test
    void aTemplateThatIsLookedUpLaterWorksAndGuardsTheBeansThatExist() {
        try (var context = new BareApp(Shop.class, Orders.class)
                .with(Library.JDBC)
                .set("spring.application.name=shop", "lockonce.lock.backend=jdbc")
                .start()) {
            Orders orders = context.getBean(Orders.class);

            assertThat(context.getBean(LockTemplate.class).execute("k", LockHandle::isHeld))
                    .isTrue();
            assertThat(pay(context)).isEqualTo(pay(context));
            assertThat(shapes(context, List.of("dependencyAloneTest.Orders")).toString())
                    .contains("JoinGuard", "CommitAwareAsync", "CommitAwareCaching");
            assertThat(orders.price()).isEqualTo(orders.price());
        }
    }

    @Test
    void aTemplateThatIsLookedUpLaterFailsEachCallWithTheCure() {
        try (RedisServer cache = RedisServer.start("--maxmemory", "50mb", "--maxmemory-policy", "allkeys-lru");
                var evicting = new BareApp()
                        .set("lockonce.redis.url=redis://" + cache.address())
                        .start();
                var wrong = new BareApp().set("lockonce.lock.max-waiters=many").start()) {
            for (int call = 0; call < 2; call++) {
                assertThatThrownBy(() -> evicting.getBean(LockTemplate.class).execute("k", LockHandle::isHeld))
                        .isInstanceOf(LockBackendException.class)
                        .hasMessageContaining("allkeys-lru");
                assertThatThrownBy(() -> pay(evicting))
                        .isInstanceOf(SetupException.class)
                        .hasMessageContaining("spring.application.name");
                assertThatThrownBy(() -> wrong.getBean(LockTemplate.class).execute("k", LockHandle::isHeld))
                        .isInstanceOf(SetupException.class)
                        .hasMessageContaining("lockonce.lock.max-waiters");
            }
        }
    }

    private static UUID pay(ConfigurableApplicationContext context) {
        return context.getBean(IdempotencyTemplate.class)
                .execute(IdempotencyRequest.ofKey("pay", "1"), UUID.class, UUID::randomUUID);
    }
}

package io.lockonce.integrations;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisServer;
import jakarta.annotation.PostConstruct;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Scope;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.kafka.support.KafkaHeaders;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.scheduling.annotation.Async;
import org.springframework.transaction.annotation.Transactional;

/** What an application meets when it first uses an annotation or a template. */
@ExtendWith(OutputCaptureExtension.class)
class FirstStartTest {

    private static final String NAME = "spring.application.name=shop";
    private static final String INFO = "logging.level.io.lockonce=info";

    @AutoClose
    private static final RedisServer REDIS = RedisServer.start();

    static class Checkout {

        @DistributedLock(name = "stock")
        @Idempotent(name = "pay", key = "#order")
        @Transactional
        public UUID pay(long order) {
            return UUID.randomUUID();
        }
    }

    @Test
    void redisAndADatabaseNeedNoSettingAndTheLogSaysWhyWithNoPassword(CapturedOutput output) {
        REDIS.call("ACL SETUSER shop on >s3cret ~* &* +@all");
        try (var context = new BareApp(Checkout.class)
                .with(Library.JDBC)
                .set(NAME, INFO, "lockonce.redis.url=redis://shop:s3cret@" + REDIS.address())
                .set("spring.datasource.url=jdbc:h2:mem:first;PASSWORD=s3cret", "spring.datasource.password=s3cret")
                .start()) {
            Checkout checkout = context.getBean(Checkout.class);

            assertThat(checkout.pay(1)).isEqualTo(checkout.pay(1));
            assertThat(context.getBean(JdbcTemplate.class).queryForList("SHOW TABLES"))
                    .hasSize(1);
        }
        assertThat(output.getAll().lines().filter(line -> line.contains(" use ")))
                .noneMatch(line -> line.contains("s3cret"))
                .satisfiesExactlyInAnyOrder(
                        line -> assertThat(line)
                                .contains("Locks use redis at redis://" + REDIS.address() + ", because"),
                        line -> assertThat(line).contains("records use jdbc at jdbc:h2:mem:first, because"));
    }

    static class Named {

        @DistributedLock(name = "stock", backend = "local")
        @Idempotent(name = "pay", key = "#order", store = "local")
        public void pay(long order) {}
    }

    @Test
    void annotationsThatNameTheirStoresNeedNoDefault() {
        new BareApp(Named.class)
                .with(Library.JDBC)
                .set("spring.datasource.url=jdbc:hsqldb:mem:named")
                .start()
                .close();
    }

    static class Typo {

        @DistributedLock(key = "#idd")
        public void lock(long id) {}

        @Idempotent(name = "a", key = "#id", retention = "a week")
        public void record(long id) {}
    }

    static class CallsItself {

        public void buy() {
            deduct();
        }

        @DistributedLock(waitTime = "soon")
        public void deduct() {}

        @Idempotent(name = "b", key = "'k'")
        private void hidden() {}
    }

    static class Consumer {

        @Async
        @KafkaListener(topics = "orders", groupId = "billing", autoStartup = "false")
        @Idempotent(name = "c", key = "#order")
        public void on(String order) {}

        @KafkaListener(topics = "refunds", groupId = "billing", autoStartup = "false")
        @Idempotent(name = "d", key = "#refund", store = "local")
        public void acknowledgesByHeader(String refund, @Header(KafkaHeaders.ACKNOWLEDGMENT) Acknowledgment ack) {}
    }

    /** Starts as early as any listener container or web server could. */
    static class Traffic implements SmartLifecycle {

        static final AtomicBoolean STARTED = new AtomicBoolean();

        @Override
        public void start() {
            STARTED.set(true);
        }

        @Override
        public void stop() {}

        @Override
        public boolean isRunning() {
            return false;
        }

        @Override
        public int getPhase() {
            return Integer.MIN_VALUE;
        }
    }

    @Test
    void allThatIsWrongIsNumberedInOneStartBeforeAnyTraffic(CapturedOutput output) {
        try (RedisServer cache = RedisServer.start("--maxmemory", "50mb", "--maxmemory-policy", "allkeys-lru")) {
            String message = new BareApp(Typo.class, CallsItself.class, Consumer.class, Traffic.class)
                    .with(Library.JDBC, Library.KAFKA)
                    .set("spring.kafka.bootstrap-servers=" + Loopback.HOST + ":" + Loopback.freePort())
                    .set("spring.kafka.listener.ack-mode=manual", "lockonce.redis.url=redis://" + cache.address())
                    .set("lockonce.idempotent.jdbc.initialize-schema=never")
                    .refusal();

            String[] problems = {
                "#idd", "a week", "soon", "through this", "private", "@Async", "application.name", ".sql", "allkeys-lru"
            };
            assertThat(message).contains(problems).contains("Acknowledgment", "has found 10 problems", "\n10. ");
            assertThat(message.lines().filter(line -> line.contains("Cure: "))).hasSize(10);
            assertThat(output).containsSubsequence("Description:", "1. ", "10. ", "Action:");
            assertThat(Traffic.STARTED).isFalse();
        }
    }

    record Injected(LockTemplate locks, IdempotencyTemplate records) {}

    @Test
    void wrongSettingsOfBothStartersAreReportedTogether() {
        assertThat(new BareApp(Injected.class)
                        .set("lockonce.lock.wait-time=400d", "lockonce.idempotent.lease-time=soon")
                        .refusal())
                .contains("365 days", "no store to keep its locks", "lockonce.idempotent.lease-time")
                .contains("no store for its records");
    }

    @Test
    void aDatabaseThatIsNotSupportedIsNotOfferedAsTheCure() {
        BareApp app = new BareApp(Checkout.class)
                .with(Library.JDBC)
                .set(NAME, "spring.datasource.url=jdbc:hsqldb:mem:unsupported");

        assertThat(app.refusal())
                .contains("2 problems", "add spring-boot-starter-data-redis", "lockonce.idempotent.store=redis")
                .doesNotContain("backend=jdbc");
        app.with(Library.REDIS)
                .set("spring.data.redis.host=" + Loopback.HOST, "spring.data.redis.port=" + REDIS.port())
                .set("lockonce.idempotent.store=redis")
                .start()
                .close();
    }

    @Lazy
    static class LazyCheckout extends Checkout {}

    @Scope("prototype")
    static class PrototypeCheckout extends Checkout {}

    @Lazy
    record LazyInjected(LockTemplate locks, IdempotencyTemplate records) {}

    @ParameterizedTest
    @ValueSource(classes = {Checkout.class, LazyCheckout.class, PrototypeCheckout.class, LazyInjected.class})
    void aBeanThatDoesNotExistYetPutsTheStartersInUse(Class<?> bean) {
        assertThat(new BareApp(bean)
                        .with(Library.JDBC)
                        .set("spring.main.lazy-initialization=true")
                        .refusal())
                .contains("lockonce.lock.backend=jdbc", "spring.application.name")
                .doesNotContain("Redis", "ZooKeeper");
    }

    record LocksFirst(LockTemplate locks) {

        @PostConstruct
        void warmUp() {
            assertThat(locks.execute("warm-up", LockHandle::isHeld)).isTrue();
        }
    }

    record WarmUp(IdempotencyTemplate records, Checkout checkout) {

        @PostConstruct
        void warmUp() {
            records.execute(IdempotencyRequest.ofKey("seed", "1"), Integer.class, () -> 1);
            assertThat(checkout.pay(1)).isEqualTo(checkout.pay(1));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPostConstructMethodFindsTheTablesThatMigrationsMake(boolean flyway, @TempDir Path folder) throws IOException {
        Files.copy(
                new ClassPathResource("io/lockonce/lock/jdbc/schema-h2.sql").getInputStream(),
                folder.resolve("V1__a.sql"));
        Files.copy(
                new ClassPathResource("io/lockonce/idempotent/schema-h2.sql").getInputStream(),
                folder.resolve("V2__b.sql"));

        new BareApp(LocksFirst.class, WarmUp.class, Checkout.class)
                .with(Library.JDBC, flyway ? Library.FLYWAY : Library.JDBC)
                .set(
                        flyway
                                ? "spring.flyway.locations=filesystem:" + folder
                                : "spring.sql.init.schema-locations=file:" + folder + "/*.sql")
                .set(NAME, "lockonce.lock.backend=jdbc", "lockonce.lock.jdbc.initialize-schema=never")
                .set("lockonce.idempotent.jdbc.initialize-schema=never")
                .start()
                .close();
    }

    @Test
    void aCallDuringStartUpThatFailsStillReportsAllProblems() {
        assertThat(Causes.messages(() -> new BareApp(WarmUp.class, Checkout.class, Typo.class)
                        .with(Library.JDBC)
                        .start()))
                .contains("lockonce.lock.backend=jdbc", "spring.application.name", "#idd", "a week");
    }

    static class Tenants {

        @Bean
        DataSource tenants() {
            AbstractRoutingDataSource router = new AbstractRoutingDataSource() {
                @Override
                protected Object determineCurrentLookupKey() {
                    return null;
                }
            };
            router.setTargetDataSources(Map.of("acme", new DriverManagerDataSource(App.newH2())));
            return router;
        }
    }

    @Test
    void aRoutingDataSourceWithNoDefaultIsRefusedUnlessNoStoreIsInIt() {
        BareApp app =
                new BareApp(Tenants.class, Checkout.class).with(Library.JDBC).set(NAME);

        assertThat(app.set("lockonce.lock.backend=jdbc", "lockonce.idempotent.store=local")
                        .refusal())
                .contains("setDefaultTargetDataSource");
        assertThat(app.set("lockonce.lock.backend=local", "lockonce.idempotent.store=jdbc")
                        .refusal())
                .contains("setDefaultTargetDataSource");
        app.set("lockonce.idempotent.store=redis", "lockonce.redis.url=redis://" + REDIS.address())
                .start()
                .close();
    }
}

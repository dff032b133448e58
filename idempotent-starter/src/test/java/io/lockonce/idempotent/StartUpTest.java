package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.idempotent.internal.boot.IdempotencyAutoConfiguration;
import io.lockonce.idempotent.internal.payload.Sha256;
import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.idempotent.internal.store.RecordStoreProvider;
import io.lockonce.idempotent.internal.store.local.LocalRecordStore;
import io.lockonce.idempotent.internal.web.mvc.IdempotencyWebConfiguration;
import io.lockonce.support.SetupException;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisServer;
import jakarta.servlet.http.HttpServletResponse;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.io.Resource;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.messaging.handler.annotation.MessageMapping;
import org.springframework.security.access.prepost.PostAuthorize;
import org.springframework.stereotype.Controller;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.ModelAndView;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class StartUpTest {

    /** What the failure must say. */
    @Retention(RetentionPolicy.RUNTIME)
    @interface Refused {
        String value();
    }

    @Refused("not an HTTP handler")
    static class NoKey {
        @Idempotent(name = "a")
        void run() {}
    }

    @Refused("no parameter #idd")
    static class Typo {
        @Idempotent(name = "a", key = "#id", payload = "#idd")
        void run(long id) {}
    }

    @Refused("name is blank")
    static class NoName {
        @IdempotentSubmit(name = " ")
        void run() {}
    }

    @Refused("not a duration")
    static class NoDuration {
        @Idempotent(name = "a", key = "'k'", retention = "a week")
        void run() {}
    }

    @Refused("NOT_SUPPORTED")
    static class NoTransaction {
        @Idempotent(name = "a", key = "'k'")
        @Transactional(propagation = Propagation.NOT_SUPPORTED)
        public void run() {}
    }

    @Refused("read-only")
    @Transactional(readOnly = true)
    static class ReadOnly {
        @Idempotent(name = "a", key = "'k'")
        public void run() {}
    }

    @Refused("needs transactional = false")
    static class RejectsInTransaction {
        @Idempotent(name = "a", key = "'k'", onUnknownOutcome = UnknownOutcome.REJECT)
        void run() {}
    }

    @Refused("future")
    static class Async {
        @Idempotent(name = "a", key = "'k'")
        Future<String> run() {
            return new CompletableFuture<>();
        }
    }

    @Refused("cannot be recorded")
    static class ManyValues {
        @Idempotent(name = "a", key = "'k'", transactional = false)
        Mono<ResponseEntity<Flux<String>>> run() {
            return Mono.empty();
        }
    }

    @Refused("Set transactional = false")
    static class AsyncInTransaction {
        @Idempotent(name = "a", key = "'k'")
        Mono<String> run() {
            return Mono.empty();
        }
    }

    @Refused("Move @Transactional")
    static class AsyncWithTransaction {
        @Idempotent(name = "a", key = "'k'", transactional = false)
        @Transactional
        public CompletableFuture<String> run() {
            return new CompletableFuture<>();
        }
    }

    @Refused("@IdempotentSubmit on")
    static class AsyncAndStacked {
        @Idempotent(name = "a", key = "'k'", transactional = false)
        @IdempotentSubmit(name = "b", transactional = false)
        Mono<String> run() {
            return Mono.empty();
        }
    }

    @Refused("message listener")
    static class AsyncListener {
        @MessageMapping
        @Idempotent(name = "a", key = "'k'", transactional = false)
        Mono<Void> run() {
            return Mono.empty();
        }
    }

    @Refused("Declare a CallerResolver")
    static class CallerInAContext {
        @Bean
        static ReactiveCallerResolver callers() {
            return () -> Mono.just(new Caller("acme", "ann"));
        }

        @Idempotent(name = "a", key = "'k'")
        void run() {}
    }

    @Refused("Declare a ReactiveCallerResolver")
    static class CallerOnAThread {
        @Bean
        static CallerResolver callers() {
            return () -> new Caller("acme", "ann");
        }

        @Idempotent(name = "a", key = "'k'", transactional = false)
        Mono<Void> run() {
            return Mono.empty();
        }
    }

    @Refused("takes a jakarta.servlet.http.HttpServletResponse")
    @RestController
    static class AsyncDirectWrites {
        @PostMapping
        @Idempotent(name = "a", transactional = false)
        Mono<Void> run(HttpServletResponse response) {
            return Mono.empty();
        }
    }

    @Refused("renders a view")
    @Controller
    static class AsyncPage {
        @PostMapping
        @Idempotent(name = "a", transactional = false)
        Mono<String> run() {
            return Mono.empty();
        }
    }

    @Refused("a stream")
    @RestController
    static class Download {
        @PostMapping
        @Idempotent(name = "a")
        ResponseEntity<Resource> run() {
            return ResponseEntity.noContent().build();
        }
    }

    @Refused("response directly")
    @RestController
    static class DirectWrites {
        @PostMapping
        @Idempotent(name = "a")
        void run(HttpServletResponse response) {}
    }

    @Refused("from a model")
    @Controller
    static class Page {
        @PostMapping
        @Idempotent(name = "a")
        ModelAndView run() {
            return new ModelAndView();
        }
    }

    @Refused("@PostAuthorize")
    @RestController
    static class JudgedLate {
        @PostMapping
        @Idempotent(name = "a")
        @PostAuthorize("false")
        void run() {}
    }

    static class TwoDatabases {
        @Bean
        @Primary
        DataSource orders() {
            return new DriverManagerDataSource("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1");
        }

        @Bean
        DataSource billing() {
            return orders();
        }

        @Bean
        @Primary
        PlatformTransactionManager ordersManager(DataSource orders) {
            return new DataSourceTransactionManager(orders);
        }

        @Bean
        PlatformTransactionManager billingManager(@Qualifier("billing") DataSource billing) {
            return new DataSourceTransactionManager(billing);
        }
    }

    static class Billing {
        @Idempotent(name = "bill", key = "'k'")
        @Transactional("billingManager")
        void bill() {}
    }

    private final WebApplicationContextRunner bare = new WebApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(
                    AopAutoConfiguration.class, IdempotencyAutoConfiguration.class, IdempotencyWebConfiguration.class))
            .withPropertyValues("spring.application.name=shop");

    private final WebApplicationContextRunner app = bare.withConfiguration(AutoConfigurations.of(
            DataSourceAutoConfiguration.class,
            DataSourceTransactionManagerAutoConfiguration.class,
            TransactionAutoConfiguration.class));

    static Stream<Class<?>> mistakes() {
        return Stream.of(StartUpTest.class.getDeclaredClasses())
                .filter(type -> type.isAnnotationPresent(Refused.class));
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void aMistakeStopsStartUp(Class<?> bean) {
        assertRefused(app.withBean(bean), bean.getAnnotation(Refused.class).value());
    }

    @ParameterizedTest
    @CsvSource({
        "spring.application.name=,                          spring.application.name",
        "lockonce.idempotent.jdbc.initialize-schema=NEVER,  classpath:io/lockonce/idempotent/schema-h2.sql",
        "lockonce.idempotent.store=Redis,                   spring-boot-starter-data-redis",
        "lockonce.idempotent.store=mongo,                   no MONGO store",
        "lockonce.idempotent.jdbc.purge-interval=1ms,       100 ms",
        "lockonce.idempotent.retention=0,                   100 years",
        "lockonce.idempotent.lease-time=30,                 100 ms",
        "lockonce.idempotent.token.endpoint=true,           not a path"
    })
    void aWrongSettingStopsStartUp(String setting, String hint) {
        assertRefused(app.withPropertyValues(setting), hint);
    }

    @Test
    void memoryIsNeverChosenSilently() {
        assertRefused(bare, "no store for its records. For Redis, add spring-boot-starter-data-redis.");
    }

    @Test
    void aStoreIsAddedByDeclaringItsProvider() {
        RecordStore store = new LocalRecordStore(System::nanoTime);
        RecordStoreProvider provider = new RecordStoreProvider() {
            @Override
            public String name() {
                return "other";
            }

            @Override
            public boolean isDefault() {
                return false;
            }

            @Override
            public RecordStore open() {
                return store;
            }

            @Override
            public String instructions() {
                return "Name the other store.";
            }
        };
        assertRefused(
                bare.withBean(RecordStoreProvider.class, () -> provider)
                        .withPropertyValues("lockonce.idempotent.store=another"),
                "other, local]");

        app.withBean(RecordStoreProvider.class, () -> provider)
                .withPropertyValues("lockonce.idempotent.store=other")
                .run(context -> {
                    context.getBean(IdempotencyTemplate.class)
                            .execute(IdempotencyRequest.ofKey("pay", "42"), Integer.class, () -> 7);

                    assertThat(store.find(Sha256.of("shop", null, null, "pay", "KEY", null, "42")))
                            .isPresent();
                });
    }

    @Test
    void withoutADataSourceTheApplicationsRedisIsUsed() {
        try (RedisServer redis = RedisServer.start()) {
            bare.withConfiguration(AutoConfigurations.of(DataRedisAutoConfiguration.class))
                    .withPropertyValues(
                            "spring.data.redis.host=" + Loopback.HOST, "spring.data.redis.port=" + redis.port())
                    .run(context -> {
                        context.getBean(IdempotencyTemplate.class)
                                .execute(IdempotencyRequest.ofKey("pay", "42"), Integer.class, () -> 7);

                        StringRedisTemplate template = context.getBean(StringRedisTemplate.class);
                        String id = Sha256.of("shop", null, null, "pay", "KEY", null, "42");
                        assertThat(template.opsForValue().get("lockonce:idempotent:" + id))
                                .matches("2\\|[\\w.-]+\\|\\w{64}\\|\\w{64}\\|\\|\\|OBJECT 0\n\n7\n");
                    });
        }
    }

    @Test
    void withSeveralDataSourcesTheManagerMustBeNamedAndAMethodsOwnIsUsed() {
        WebApplicationContextRunner two =
                app.withUserConfiguration(TwoDatabases.class).withBean(Billing.class);
        assertRefused(two, "lockonce.idempotent.jdbc.transaction-manager");

        two.withPropertyValues("lockonce.idempotent.jdbc.transaction-manager=ordersManager")
                .run(context -> {
                    context.getBean(Billing.class).bill();

                    assertThat(Stream.of("orders", "billing")
                                    .map(name -> new JdbcTemplate(context.getBean(name, DataSource.class))
                                            .queryForObject(
                                                    "SELECT COUNT(*) FROM lockonce_idempotency", Integer.class)))
                            .containsExactly(0, 1);
                    IdempotencyTemplate template = context.getBean(IdempotencyTemplate.class);
                    assertThat(template.lookUp(IdempotencyRequest.ofKey("bill", "k")))
                            .isEqualTo(KeyState.COMPLETED);
                    TransactionTemplate billing = new TransactionTemplate(
                            context.getBean("billingManager", PlatformTransactionManager.class));
                    assertThatThrownBy(() -> billing.execute(transaction ->
                                    template.execute(IdempotencyRequest.ofKey("a", "k"), Integer.class, () -> 1)))
                            .hasMessageContaining("another manager");
                });
    }

    /** Puts idempotency in use, without which nothing is checked. */
    static class Paying {

        @Idempotent(name = "pay", key = "'k'")
        void pay() {}
    }

    private static void assertRefused(WebApplicationContextRunner app, String phrase) {
        app.withBean(Paying.class)
                .run(context -> assertThat(NestedExceptionUtils.getMostSpecificCause(
                                Objects.requireNonNull(context.getStartupFailure(), "the application started")))
                        .isInstanceOf(SetupException.class)
                        .hasMessageContaining(phrase));
    }
}

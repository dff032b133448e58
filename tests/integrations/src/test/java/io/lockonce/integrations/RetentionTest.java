package io.lockonce.integrations;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.CallerResolver;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentSubmit;
import io.lockonce.test.server.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.kafka.annotation.KafkaListener;

/** How long a call counts as a duplicate. */
class RetentionTest {

    private static final Duration MARGIN = Duration.ofMinutes(5);
    private static final ThreadLocal<String> USER = ThreadLocal.withInitial(() -> "ann");

    private static RedisServer server;
    private static App jdbc;
    private static App redis;
    private static App local;

    private final String key = Runs.newKey();

    enum Store {
        JDBC,
        REDIS,
        LOCAL;

        App app() {
            return switch (this) {
                case JDBC -> jdbc;
                case REDIS -> redis;
                case LOCAL -> local;
            };
        }
    }

    static class Shop {
        @Bean
        static CallerResolver callers() {
            return () -> new Caller(null, USER.get());
        }

        @Idempotent(name = "book", key = "#paymentId")
        void book(String paymentId) {}

        @IdempotentSubmit(name = "set-nickname", window = "10m")
        String setNickname(String profile, String nickname) {
            return Runs.result(profile);
        }
    }

    static class Payments {
        @KafkaListener(topics = "payments")
        @Idempotent(name = "on-payment", key = "#paymentId")
        void on(String paymentId) {}
    }

    @BeforeAll
    static void start() {
        server = RedisServer.start();
        jdbc = App.of(Shop.class, Payments.class).kafkaWithoutBroker().start();
        redis = App.of(Shop.class).redis(server.port()).start();
        local = App.of(Shop.class).set("lockonce.idempotent.store=local").start();
    }

    @AfterAll
    static void stop() {
        List.of(jdbc, redis, local).forEach(App::close);
        server.close();
    }

    @AfterEach
    void logOut() {
        USER.remove();
    }

    @ParameterizedTest
    @EnumSource
    void aSubmitThatReturnsToAnEarlierValueRuns(Store store) {
        Shop shop = store.app().bean(Shop.class);

        List<String> results = Stream.of("A", "B", "A", "A", "B")
                .map(name -> shop.setNickname(key, name))
                .toList();

        assertThat(results).containsExactly("run 1", "run 2", "run 3", "run 3", "run 4");
    }

    @Test
    void aSubmitIsComparedWithTheLastOneOfItsOwnUserAndOperation() {
        assertThat(submit("rename", "A")).isEqualTo("run 1");
        assertThat(submit("greet", "B")).isEqualTo("run 2");
        USER.set("bob");
        assertThat(submit("rename", "B")).isEqualTo("run 3");
        USER.set("ann");

        assertThat(submit("rename", "A")).isEqualTo("run 1");
        assertThat(submit("rename", "B")).isEqualTo("run 4");
        assertThat(submit("rename", "A")).isEqualTo("run 5");
    }

    @ParameterizedTest
    @EnumSource(names = {"JDBC", "REDIS"})
    void businessKeysAreKeptForEightDaysAndClientKeysAndTokensForOne(Store store) {
        IdempotencyTemplate template = store.app().template();
        Consumer<IdempotencyRequest> call = request -> template.execute(request, String.class, () -> "done");

        assertKept(store, Duration.ofDays(1), () -> call.accept(IdempotencyRequest.ofClientKey("pay", key)));
        assertKept(
                store,
                Duration.ofDays(1),
                () -> call.accept(IdempotencyRequest.ofToken("pay", template.issueToken("pay"))));
        assertKept(store, Duration.ofDays(8), () -> call.accept(IdempotencyRequest.ofKey("pay", key)));
        assertKept(store, Duration.ofDays(8), () -> store.app().bean(Shop.class).book(key));
    }

    @Test
    void aMessageIsRememberedForLongerThanKafkaKeepsItByDefault() {
        assertKept(
                Store.JDBC, Duration.ofDays(8), () -> jdbc.bean(Payments.class).on(key));
    }

    private String submit(String operation, String value) {
        IdempotencyRequest request =
                IdempotencyRequest.ofSubmit(operation, value).retention(Duration.ofMinutes(10));
        return jdbc.template().execute(request, String.class, () -> Runs.result(key));
    }

    private static void assertKept(Store store, Duration expected, Runnable call) {
        long millis = store == Store.JDBC ? rowLifetime(call) : keyLifetime(call);
        assertThat(Duration.ofMillis(millis)).isCloseTo(expected, MARGIN);
    }

    private static long rowLifetime(Runnable call) {
        JdbcTemplate sql = jdbc.bean(JdbcTemplate.class);
        sql.update("DELETE FROM lockonce_idempotency");
        call.run();
        return sql.queryForObject("SELECT MAX(expires_at) FROM lockonce_idempotency", Long.class)
                - System.currentTimeMillis();
    }

    private static long keyLifetime(Runnable call) {
        List<String> before = server.call("KEYS lockonce:idempotent:*");
        call.run();
        return server.call("KEYS lockonce:idempotent:*").stream()
                .filter(name -> !before.contains(name))
                .mapToLong(name -> Long.parseLong(server.call("PTTL " + name).get(0)))
                .max()
                .orElseThrow();
    }
}

package io.lockonce.idempotent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.support.health.StoreProbe;
import io.lockonce.test.server.RedisServer;
import jakarta.annotation.PostConstruct;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.jdbc.core.JdbcTemplate;

/** One application keeps its forms' records in Redis, and its payments' in the database. */
class StoreAttributeTest {

    private static final RedisServer REDIS = RedisServer.start();
    private static final RunningApplication APP = start(List.of("forms.store=Redis"), Shop.class);

    private final Shop shop = APP.context.getBean(Shop.class);
    private final String key = UUID.randomUUID().toString();

    @ImportAutoConfiguration(DataRedisAutoConfiguration.class)
    static class WithRedis {}

    static class Shop {
        @Autowired
        JdbcTemplate jdbc;

        @Idempotent(name = "pay", key = "#id")
        public String pay(String id) {
            return UUID.randomUUID().toString();
        }

        @Idempotent(name = "notify", key = "#id", store = "redis")
        public CompletableFuture<String> notify(String id) {
            return CompletableFuture.completedFuture(UUID.randomUUID().toString());
        }

        @IdempotentSubmit(name = "comment", window = "1m", store = "${forms.store}")
        public String comment(String text) {
            return UUID.randomUUID().toString();
        }

        @IdempotentToken(name = "checkout", token = "#token", store = " REDIS ")
        public String checkOut(String token) {
            return UUID.randomUUID().toString();
        }
    }

    static class TwoStores {
        @Idempotent(name = "pay", key = "#id")
        public void pay(String id) {}

        @Idempotent(name = "pay", key = "#id", store = "redis")
        public void callBack(String id) {}
    }

    static class Typo {
        @Idempotent(name = "pay", key = "#id", store = "reddis")
        public void pay(String id) {}
    }

    static class EarlyCall {
        @Autowired
        IdempotencyTemplate template;

        @PostConstruct
        void warmUp() {
            template.execute(IdempotencyRequest.ofKey("notify", "1"), String.class, () -> "sent");
        }
    }

    private static RunningApplication start(List<String> settings, Class<?>... beans) {
        List<String> redis = List.of("spring.data.redis.host=127.0.0.1", "spring.data.redis.port=" + REDIS.port());
        return new RunningApplication(
                Stream.concat(redis.stream(), settings.stream()).toList(),
                Stream.concat(Stream.of(WithRedis.class), Stream.of(beans)).toArray(Class<?>[]::new));
    }

    private static int rows(RunningApplication app) {
        return app.jdbc.queryForObject("SELECT COUNT(*) FROM lockonce_idempotency", Integer.class);
    }

    @AfterAll
    static void stop() {
        APP.close();
        REDIS.close();
    }

    @Test
    void eachOperationReplaysFromItsOwnStore() {
        int before = rows(APP);
        String token = APP.template.issueToken("checkout");
        List<String> first = List.of(
                shop.comment(key), shop.checkOut(token), shop.notify(key).join());
        assertThat(rows(APP)).isEqualTo(before);
        String paid = shop.pay(key);
        assertThat(rows(APP)).isEqualTo(before + 1);

        assertThat(List.of(
                        shop.comment(key),
                        shop.checkOut(token),
                        shop.notify(key).join()))
                .isEqualTo(first);
        assertThat(shop.pay(key)).isEqualTo(paid);
    }

    @Test
    void theTemplateFollowsTheStoreOfTheAnnotationWithThatName() {
        String sent = shop.notify(key).join();
        IdempotencyRequest request = IdempotencyRequest.ofKey("notify", key);

        assertThat(APP.template.lookUp(request)).isEqualTo(KeyState.COMPLETED);
        assertThat(APP.template.forget(request)).isTrue();
        assertThat(shop.notify(key).join()).isNotEqualTo(sent);
    }

    @Test
    void aRequestNamesItsStore() {
        int before = rows(APP);
        IdempotencyRequest request = IdempotencyRequest.ofKey("export", key).store("redis");

        APP.template.execute(request, String.class, () -> "first");

        assertThat(APP.template.execute(request, String.class, () -> "second")).isEqualTo("first");
        assertThat(rows(APP)).isEqualTo(before);
    }

    @Test
    void aRequestCannotUseAnotherStoreThanItsOperation() {
        IdempotencyRequest request = IdempotencyRequest.ofKey("pay", key).store("redis");

        assertThatIllegalArgumentException()
                .isThrownBy(() -> APP.template.execute(request, String.class, () -> APP.act(key)))
                .withMessageContaining("uses both the jdbc and the redis store");
        assertThat(APP.effects(key)).isZero();
    }

    @Test
    void aRequestThatForgetsItsStoreDoesNotRunAgainInTheDefaultOne() {
        IdempotencyRequest request = IdempotencyRequest.ofKey("import", key);
        APP.template.execute(request.store("redis"), String.class, () -> APP.act(key));

        assertThatIllegalArgumentException()
                .isThrownBy(() -> APP.template.execute(request, String.class, () -> APP.act(key)))
                .withMessageContaining("uses both the redis and the jdbc store");
        assertThat(APP.effects(key)).isOne();
    }

    @Test
    void aRequestCannotLeaveTheDefaultStoreThatItsOperationHasUsed() {
        IdempotencyRequest request = IdempotencyRequest.ofKey("refund", key);
        APP.template.execute(request, String.class, () -> APP.act(key));

        assertThatIllegalArgumentException()
                .isThrownBy(() -> APP.template.execute(request.store("redis"), String.class, () -> APP.act(key)))
                .withMessageContaining("uses both the jdbc and the redis store");
        assertThat(APP.effects(key)).isOne();
    }

    @Test
    void aLookUpDoesNotDecideTheStore() {
        IdempotencyRequest request = IdempotencyRequest.ofKey("report", key);
        APP.template.lookUp(request);

        assertThat(APP.template.execute(request.store("redis"), String.class, () -> "ran"))
                .isEqualTo("ran");
    }

    @Test
    void healthCoversEveryOpenStore() {
        assertThat(APP.context
                        .getBean("lockonceIdempotencyProbe", StoreProbe.class)
                        .checks())
                .containsOnlyKeys("idempotency.jdbc", "idempotency.redis");
    }

    @Test
    void anOperationWithTwoStoresFailsStartUp() {
        assertThatThrownBy(() -> start(List.of(), TwoStores.class)).hasStackTraceContaining("\"pay\" uses both the");
    }

    @Test
    void aCallBeforeTheAnnotationsAreReadCannotLeaveARecordInAnotherStoreUnnoticed() {
        assertThatThrownBy(() -> start(List.of("forms.store=redis"), EarlyCall.class, Shop.class))
                .hasStackTraceContaining("\"notify\" uses both the jdbc and the redis store");
    }

    @Test
    void anUnknownStoreFailsStartUp() {
        assertThatThrownBy(() -> start(List.of(), Typo.class))
                .hasStackTraceContaining("The store \"reddis\" is unknown. Name one of [jdbc, redis, local].");
    }

    @Test
    void aStoreThatIsNotSetUpFailsStartUpWithItsOwnCure() {
        assertThatThrownBy(() -> new RunningApplication(List.of("forms.store=redis"), Shop.class))
                .hasStackTraceContaining("no REDIS store for its records. For Redis, add");
    }
}

package io.lockonce.consumers.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.lockonce.consumers.ConsumerContract;
import io.lockonce.consumers.Http;
import io.lockonce.consumers.Library;
import io.lockonce.consumers.redis.Orders.Order;
import io.lockonce.lock.LockTimeoutException;
import io.lockonce.test.server.RedisServer;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;
import reactor.core.publisher.Mono;

@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT)
class RedisConsumerTest extends ConsumerContract {

    @AutoClose
    private static final RedisServer REDIS = RedisServer.start();

    private final Orders orders;
    private final Http http;

    RedisConsumerTest(@Autowired Orders orders, @LocalServerPort int port) {
        this.orders = orders;
        http = new Http(port);
    }

    @DynamicPropertySource
    static void connect(DynamicPropertyRegistry properties) {
        properties.add("spring.data.redis.url", () -> "redis://" + REDIS.address());
    }

    @Override
    protected Set<Library> libraries() {
        return Set.of(
                Library.ACTUATOR,
                Library.LETTUCE,
                Library.MICROMETER_CORE,
                Library.REACTOR,
                Library.SPRING_DATA_REDIS,
                Library.SPRING_WEB_MVC);
    }

    @Override
    protected Class<?> annotatedBean() {
        return Orders.class;
    }

    @Override
    protected Class<?> argument() {
        return Order.class;
    }

    @Test
    void aMethodHoldsItsLockInRedis() {
        Order order = new Order(1);

        assertThat(orders.change(order, () -> isLocked(order))).isTrue();
        assertThat(isLocked(order)).isFalse();
    }

    @Test
    void aFutureHoldsItsLockUntilItCompletes() {
        CompletableFuture<String> work = new CompletableFuture<>();
        Order order = new Order(2);

        assertHeldUntil(order, orders.changeLater(order, work), work);
    }

    @Test
    void aMonoHoldsItsLockUntilItCompletes() {
        CompletableFuture<String> work = new CompletableFuture<>();
        Order order = new Order(3);
        Mono<String> result = orders.changeReactively(order, Mono.fromFuture(work));

        assertThat(isLocked(order)).isFalse();
        assertHeldUntil(order, result.toFuture(), work);
    }

    @Test
    void aRequestForATakenLockGetsAProblem() throws Exception {
        CompletableFuture<String> work = new CompletableFuture<>();
        CompletableFuture<String> holder = orders.changeLater(new Order(4), work);

        HttpResponse<String> refused = http.post("/payments", "{\"id\":4}");
        work.complete("done");
        holder.join();

        assertThat(refused.statusCode()).isEqualTo(409);
        assertThat(refused.headers().firstValue("Content-Type")).hasValue("application/problem+json");
        assertThat(http.post("/payments", "{\"id\":4}").body()).isEqualTo("paid");
    }

    @Test
    void actuatorShowsTheBackendsHealth() throws Exception {
        assertThat(http.get("/actuator/health/lockonce").body()).contains("\"status\":\"UP\"", "\"lock.redis\":\"UP\"");
    }

    @Test
    void actuatorShowsWhoHoldsALock() throws Exception {
        CompletableFuture<String> work = new CompletableFuture<>();
        CompletableFuture<String> holder = orders.changeLater(new Order(5), work);

        HttpResponse<String> all = http.get("/actuator/locks");
        HttpResponse<String> one = http.get("/actuator/locks?key=order:5");
        work.complete("done");
        holder.join();

        assertThat(List.of(all.body(), one.body()))
                .allSatisfy(body -> assertThat(body).contains("order:5", "redis-consumer"));
    }

    @Test
    void actuatorRevokesALockOnlyFromItsHolder() throws Exception {
        CompletableFuture<String> work = new CompletableFuture<>();
        orders.changeLater(new Order(7), work);
        String holder = http.get("/actuator/locks?key=order:7").body().replaceAll(".*\"id\":\"([^\"]+)\".*", "$1");
        String revoke = "{\"key\":\"order:7\",\"holder\":\"%s\"}";

        assertThat(http.post("/actuator/locks", revoke.formatted(holder + "0")).statusCode())
                .isEqualTo(409);
        assertThat(http.post("/actuator/locks", revoke.formatted(holder)).statusCode())
                .isEqualTo(202);
        work.complete("done");
    }

    @Test
    void actuatorShowsTheMeters() throws Exception {
        orders.change(new Order(6), () -> "done");

        assertThat(http.get("/actuator/metrics").body()).contains("lockonce.lock.wait", "lockonce.lock.hold");
    }

    private void assertHeldUntil(Order order, CompletableFuture<String> result, CompletableFuture<String> work) {
        await().until(() -> isLocked(order));
        assertThatThrownBy(() -> orders.change(order, () -> "entered")).isInstanceOf(LockTimeoutException.class);

        work.complete("done");

        assertThat(result.join()).isEqualTo("done");
        assertThat(isLocked(order)).isFalse();
    }

    private static boolean isLocked(Order order) {
        String key = "order:" + order.id();
        return REDIS.call("KEYS lockonce:*:lock:" + key).stream().anyMatch(name -> name.endsWith(key));
    }
}

package io.lockonce.samples.flashsale.queued;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.lockonce.samples.flashsale.FlashSaleApplication;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisServer;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.jdbc.core.simple.JdbcClient;

class QueuedSaleTest {

    private static final AtomicLong SALES = new AtomicLong();
    private static final HttpClient HTTP = HttpClient.newHttpClient();

    @AutoClose
    private static final RedisServer REDIS = RedisServer.start();

    private static ConfigurableApplicationContext shop;

    private final long sale = SALES.incrementAndGet();
    private final Orders orders = shop.getBean(Orders.class);
    private final JdbcClient database = shop.getBean(JdbcClient.class);
    private final StringRedisTemplate redis = shop.getBean(StringRedisTemplate.class);

    @BeforeAll
    static void start() {
        shop = SpringApplication.run(
                FlashSaleApplication.class,
                "--spring.profiles.active=queued",
                "--server.port=0",
                "--spring.data.redis.host=" + Loopback.HOST,
                "--spring.data.redis.port=" + REDIS.port(),
                "--flash.take-over-after=200ms",
                "--flash.reconcile-every=100ms");
    }

    @AfterAll
    static void stop() {
        shop.close();
    }

    @Test
    void aBuyerWhoAsksAgainGetsTheSameOrderUntilTheRateLimit() {
        open(1);
        String order = buy("ann");

        assertThat(buy("bob")).isEqualTo("410 sold out");
        assertThat(Stream.generate(() -> buy("ann")).limit(30).distinct())
                .containsExactly(order, "429 too many requests");
        awaitStanding(1);
    }

    @Test
    void entriesOfADeadConsumerAreTakenOverAndOneThatItHadWrittenIsNotWrittenTwice() {
        open(5);
        orders.write(new Order(-1, sale, "ann"));
        await().ignoreExceptions()
                .until(() -> !redis.opsForStream().groups(RedisStock.STREAM).isEmpty());

        // In one script, so that the living consumer cannot read them first.
        String dyingConsumer = """
                        redis.call('XADD', KEYS[1], '*', 'id', '-1', 'sale', ARGV[1], 'buyer', 'ann')
                        redis.call('XADD', KEYS[1], '*', 'id', '-2', 'sale', ARGV[1], 'buyer', 'bob')
                        redis.call('XREADGROUP', 'GROUP', ARGV[2], 'dead', 'STREAMS', KEYS[1], '>')""";
        redis.execute(
                RedisScript.of(dyingConsumer), List.of(RedisStock.STREAM), String.valueOf(sale), OrderConsumer.GROUP);

        await().until(() -> redis.opsForStream().size(RedisStock.STREAM) == 0);
        assertThat(orders.of(sale)).extracting(Orders.Row::id).containsExactlyInAnyOrder(-1L, -2L);
        assertThat(remaining()).isEqualTo(3);
    }

    @Test
    void whenPaymentsRaceCancellationsEachUnpaidItemReturnsOnce() {
        int units = 60;
        open(units);
        List<String> ids = IntStream.range(0, units)
                .mapToObj(i -> buy("buyer-" + i).substring("202 ".length()))
                .toList();
        awaitStanding(units);
        Reconciler second = new Reconciler(orders, shop.getBean(RedisStock.class), Duration.ofHours(1));

        long paid = 0;
        for (String id : ids) {
            database.sql("UPDATE flash_order SET written_at = TIMESTAMP '2000-01-01 00:00:00' WHERE id = ?")
                    .param(Long.valueOf(id))
                    .update();
            CompletableFuture<Void> cancelling = CompletableFuture.runAsync(second::reconcile);
            String reply = post("/flash-orders/" + id + "/pay");
            cancelling.join();
            assertThat(reply).matches("(?s)(200|409) .*");
            paid += reply.startsWith("200") ? 1 : 0;
        }

        assertThat(orders.of(sale))
                .filteredOn(row -> row.status() == Order.Status.PAID)
                .hasSize((int) paid);
        assertThat(remaining()).isEqualTo(units - paid);
        awaitStock(remaining());
    }

    @Test
    void theLeaderCancelsAnUnpaidOrderAndItsItemIsSoldAgain() {
        open(1);
        String id = buy("ann").substring("202 ".length());
        awaitStanding(1);

        database.sql("UPDATE flash_order SET written_at = TIMESTAMP '2000-01-01 00:00:00' WHERE sale_id = ?")
                .param(sale)
                .update();

        awaitStock(1);
        assertThat(post("/flash-orders/" + id + "/pay")).startsWith("409");
        assertThat(buy("bob")).startsWith("202");
    }

    @Test
    void theLeaderRestoresWhatRedisHasLost() {
        open(3);
        String order = buy("ann");
        awaitStanding(1);

        redis.delete(List.of("{flash}:stock:" + sale, "{flash}:buyers:" + sale, RedisStock.STREAM));

        awaitStock(2);
        assertThat(buy("ann")).isEqualTo(order);
        assertThat(buy("bob")).startsWith("202");
        awaitStanding(2);
    }

    @Test
    void theDatabaseCancelsAnOrderThatRedisShouldNotHaveAccepted() {
        open(2);
        long id = -1_000 * sale;

        Stream.of(
                        new Order(id, sale, "ann"),
                        new Order(id - 1, sale, "ann"),
                        new Order(id - 2, sale, "bob"),
                        new Order(id - 3, sale, "cat"))
                .forEach(orders::write);

        assertThat(orders.of(sale))
                .filteredOn(row -> row.status() == Order.Status.UNPAID)
                .extracting(Orders.Row::id)
                .containsExactlyInAnyOrder(id, id - 2);
        assertThat(remaining()).isZero();
    }

    private void open(int units) {
        assertThat(post("/flash-sales/" + sale + "?units=" + units)).isEqualTo("201 open");
    }

    private String buy(String buyer) {
        return post("/flash-sales/" + sale + "/buy?buyer=" + buyer + "-" + sale);
    }

    private void awaitStanding(int count) {
        await().until(() -> orders.of(sale).stream()
                        .filter(row -> row.status() != Order.Status.CANCELLED)
                        .count()
                == count);
    }

    private void awaitStock(long units) {
        await().until(() -> String.valueOf(units).equals(redis.opsForValue().get("{flash}:stock:" + sale)));
    }

    private long remaining() {
        return database.sql("SELECT remaining FROM flash_sale WHERE id = ?")
                .param(sale)
                .query(Long.class)
                .single();
    }

    private static String post(String path) {
        URI uri = URI.create(
                "http://" + Loopback.HOST + ":" + shop.getEnvironment().getProperty("local.server.port") + path);
        HttpResponse<String> reply = HTTP.sendAsync(
                        HttpRequest.newBuilder(uri)
                                .POST(HttpRequest.BodyPublishers.noBody())
                                .build(),
                        HttpResponse.BodyHandlers.ofString())
                .join();
        return reply.statusCode() + " " + reply.body().strip();
    }
}

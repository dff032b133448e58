package io.lockonce.samples.payments;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.lockonce.test.server.DatabaseServer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class OperationsTest {

    private static DatabaseServer postgres;
    private static Deployment shop;

    @BeforeAll
    static void start() {
        postgres = DatabaseServer.postgres();
        shop = new Deployment(postgres, false);
        shop.startApplication(List.of("--provider.time-limit=90s", "--payments.abandoned-after=1h"));
    }

    @AfterAll
    static void stop() {
        shop.close();
        postgres.close();
    }

    @Test
    void twoHundredPaymentsAreInsideTheProviderAtOnceOnAPoolOfTen() throws Exception {
        List<Order> orders = IntStream.range(0, Provider.CROWD)
                .mapToObj(i -> new Order("slow-" + i, "book", 1, 500, TestCard.SLOW.name()))
                .toList();
        shop.stockUp(orders);
        List<Callable<Integer>> payments = orders.stream()
                .<Callable<Integer>>map(order -> () -> shop.pay(order).statusCode())
                .toList();

        ExecutorService buyers = Executors.newCachedThreadPool();
        try {
            for (Future<Integer> status : buyers.invokeAll(payments)) {
                assertThat(status.get()).isEqualTo(200);
            }
        } finally {
            buyers.shutdownNow();
        }

        assertThat(shop.ledger().mostAtOnce()).isEqualTo(200);
        assertThat(shop.jdbc().queryForObject("select count(*) from booking where order_no like 'slow-%'", Long.class))
                .isEqualTo(200);
    }

    @Test
    void anUnknownOutcomeRaisesTheSeriesThatItsAlertNames() throws Exception {
        Matcher rule = Pattern.compile("alert: LockonceUnknownOutcome\\s+expr: .*?(lockonce_\\w+)")
                .matcher(Files.readString(Path.of("../../config/prometheus/alerts.yml")));
        assertThat(rule.find()).isTrue();
        Order order = new Order("lost", "pen", 1, 500, TestCard.REPLY_LOST.name());
        shop.stockUp(List.of(order));

        assertThat(shop.pay(order).statusCode()).isEqualTo(503);

        assertThat(shop.unknownOutcomes().findValuesAsString("unknownStep")).containsExactly("charge");
        await().atMost(Duration.ofMinutes(2))
                .untilAsserted(() -> assertThat(shop.actuator("prometheus"))
                        .containsPattern("(?m)^" + rule.group(1) + "(\\{.*})? [1-9]"));
    }

    @Test
    void aRequestThatIsStillOnItsWayIsNotSentAgain() throws Exception {
        Order order = new Order("late", "lamp", 1, 500, TestCard.OVERTAKEN_BY_LOOK_UP.name());
        shop.stockUp(List.of(order));
        assertThat(shop.pay(order).statusCode()).isEqualTo(503);

        assertThat(shop.pay(order).statusCode())
                .as("while the provider knows of no charge")
                .isEqualTo(503);

        await().atMost(Duration.ofMinutes(1)).until(() -> shop.pay(order).statusCode() == 200);
        assertThat(shop.ledger().charges()).extracting(Receipt::order).containsOnlyOnce("late");
    }

    @Test
    void aProductThatIsOutOfStockIsNotCharged() throws Exception {
        Order order = new Order("none", "globe", 1, 500, TestCard.GOOD.name());

        assertThat(shop.pay(order).statusCode()).isEqualTo(410);

        assertThat(shop.ledger().charges()).extracting(Receipt::order).doesNotContain("none");
        assertThat(shop.unknownOutcomes().findValuesAsString("key")).doesNotContain("none");
    }
}

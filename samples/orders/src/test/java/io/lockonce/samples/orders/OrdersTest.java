package io.lockonce.samples.orders;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyTemplate;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.jdbc.core.simple.JdbcClient;
import tools.jackson.databind.json.JsonMapper;

@SpringBootTest(
        webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
        properties = "orders.callback-secret=" + OrdersTest.SECRET)
class OrdersTest {

    static final String SECRET = "test-secret";

    private static final String JSON = "application/json";

    private final HttpClient http = HttpClient.newHttpClient();

    @LocalServerPort
    int port;

    @Autowired
    JdbcClient database;

    @Autowired
    Orders orders;

    @Autowired
    IdempotencyTemplate idempotency;

    @Test
    void aKeyCreatesOneOrderForEachUser() throws Exception {
        HttpResponse<String> first = order("buyer-1", 2);
        assertThat(first.statusCode()).isEqualTo(201);
        assertReplays(order("buyer-1", 2), first);
        assertThat(order("buyer-1", 3).statusCode()).isEqualTo(422);
        assertThat(order("buyer-2", 2).statusCode()).isEqualTo(201);

        assertThat(database.sql("SELECT buyer FROM orders WHERE sku = 'tea'")
                        .query(String.class)
                        .list())
                .containsExactlyInAnyOrder("buyer-1", "buyer-2");
    }

    @Test
    void aTokenSurvivesAFailedCheckoutAndThenReplays() throws Exception {
        long id = orders.create("buyer-3", "mug", 1).id();
        String issued = post("/idempotency-tokens/checkout", JSON, "", "X-User", "buyer-3")
                .body();
        String token = JsonMapper.shared().readTree(issued).get("token").asString();

        assertThat(checkOut(id, "made-up", "Dock+4").statusCode()).isEqualTo(400);
        assertThat(checkOut(id, token, "").statusCode()).isEqualTo(400);
        HttpResponse<String> first = checkOut(id, token, "Dock+4");
        assertThat(first.body()).contains("CHECKED_OUT", "Dock 4");
        assertReplays(checkOut(id, token, "Dock+4"), first);
    }

    @Test
    void aReservationSurvivesRepeatsAndACancelBeforeItsTry() throws Exception {
        assertThat(phases("tx-1", "try", "try", "confirm", "confirm", "cancel"))
                .containsExactly(200, 200, 200, 200, 409);
        assertThat(phases("tx-2", "try", "cancel", "cancel")).containsOnly(200);
        assertThat(phases("tx-3", "cancel", "try", "cancel")).containsExactly(200, 409, 200);

        assertThat(database.sql("SELECT available, reserved FROM stock")
                        .query()
                        .singleRow()
                        .values())
                .containsExactly(98, 0);
    }

    @Test
    void aCallbackIsBookedOnceAndOnlyIfSigned() throws Exception {
        long id = checkedOutOrder();

        assertThat(callback(new PaymentNotice("pay-1", id, 1200, 1), "wrong")).isEqualTo(403);
        assertThat(callback(new PaymentNotice("pay-1", id, 1, 1), SECRET)).isEqualTo(409);
        assertThat(paymentsOf(id)).isZero();

        assertThat(callback(new PaymentNotice("pay-1", id, 1200, 1), SECRET)).isEqualTo(204);
        assertThat(callback(new PaymentNotice("pay-1", id, 1200, 2), SECRET)).isEqualTo(204);
        assertThat(callback(new PaymentNotice("pay-1", id, 1200, 2), "wrong")).isEqualTo(403);
        assertThat(callback(new PaymentNotice("pay-1", id, 1, 3), SECRET)).isEqualTo(422);
        assertThat(paymentsOf(id)).isOne();
        assertThat(orders.find("buyer-4", id).status()).isEqualTo(Order.Status.PAID);
    }

    @Test
    void theUniqueIndexStopsACallbackWhoseRecordIsGone() throws Exception {
        long id = checkedOutOrder();
        assertThat(callback(new PaymentNotice("pay-2", id, 1200, 1), SECRET)).isEqualTo(204);
        assertThat(idempotency.forget(IdempotencyRequest.ofKey("book-payment", "pay-2")))
                .isTrue();

        assertThat(callback(new PaymentNotice("pay-2", id, 1200, 2), SECRET)).isEqualTo(204);
        assertThat(paymentsOf(id)).isOne();

        long other = checkedOutOrder();
        assertThat(callback(new PaymentNotice("pay-2", other, 1200, 3), SECRET)).isEqualTo(422);
        assertThat(paymentsOf(other)).isZero();
    }

    private static void assertReplays(HttpResponse<String> repeat, HttpResponse<String> first) {
        assertThat(repeat.headers().firstValue("Idempotent-Replayed")).contains("true");
        assertThat(repeat.statusCode()).isEqualTo(first.statusCode());
        assertThat(repeat.body()).isEqualTo(first.body());
    }

    private long checkedOutOrder() {
        return orders.checkOut("buyer-4", orders.create("buyer-4", "mug", 1).id(), "Dock 4")
                .id();
    }

    private long paymentsOf(long order) {
        return database.sql("SELECT COUNT(*) FROM payment WHERE order_id = ?")
                .param(order)
                .query(Long.class)
                .single();
    }

    private List<Integer> phases(String id, String... phases) throws Exception {
        List<Integer> statuses = new ArrayList<>();
        for (String phase : phases) {
            String path = "/reservations/" + id + "/" + phase;
            statuses.add(post(path, JSON, "{\"sku\":\"tea\",\"quantity\":2}", "X-User", "coordinator")
                    .statusCode());
        }
        return statuses;
    }

    private HttpResponse<String> order(String buyer, int quantity) throws Exception {
        String body = "{\"sku\":\"tea\",\"quantity\":" + quantity + "}";
        return post("/orders", JSON, body, "X-User", buyer, "Idempotency-Key", "key-1");
    }

    private HttpResponse<String> checkOut(long id, String token, String address) throws Exception {
        String form = "address=" + address + "&_idempotencyToken=" + token;
        return post("/orders/" + id + "/checkout", "application/x-www-form-urlencoded", form, "X-User", "buyer-3");
    }

    private int callback(PaymentNotice notice, String secret) throws Exception {
        String body = JsonMapper.shared().writeValueAsString(notice);
        Mac mac = Mac.getInstance("HmacSHA256");
        mac.init(new SecretKeySpec(secret.getBytes(UTF_8), "HmacSHA256"));
        String signature = HexFormat.of().formatHex(mac.doFinal(body.getBytes(UTF_8)));
        return post("/payment-callbacks", JSON, body, "X-Signature", signature).statusCode();
    }

    private HttpResponse<String> post(String path, String type, String body, String... headers) throws Exception {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .header("Content-Type", type)
                .headers(headers)
                .POST(HttpRequest.BodyPublishers.ofString(body))
                .build();
        return http.send(request, HttpResponse.BodyHandlers.ofString());
    }
}

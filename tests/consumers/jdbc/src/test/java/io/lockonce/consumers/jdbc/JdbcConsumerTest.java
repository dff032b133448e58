package io.lockonce.consumers.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.consumers.ConsumerContract;
import io.lockonce.consumers.Http;
import io.lockonce.consumers.Library;
import io.lockonce.consumers.jdbc.Payments.Payment;
import io.lockonce.consumers.jdbc.Payments.Receipt;
import io.lockonce.idempotent.IdempotencyConflictException;
import io.lockonce.test.server.DatabaseServer;
import java.math.BigDecimal;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT)
class JdbcConsumerTest extends ConsumerContract {

    @AutoClose
    private static final DatabaseServer POSTGRES = DatabaseServer.postgres();

    private final Payments payments;
    private final JdbcTemplate database;
    private final Http http;

    JdbcConsumerTest(@Autowired Payments payments, @Autowired JdbcTemplate database, @LocalServerPort int port) {
        this.payments = payments;
        this.database = database;
        http = new Http(port);
    }

    @DynamicPropertySource
    static void connect(DynamicPropertyRegistry properties) {
        String url = POSTGRES.newDatabase();
        properties.add("spring.datasource.url", () -> url);
    }

    @Override
    protected Set<Library> libraries() {
        return Set.of(
                Library.ACTUATOR,
                Library.HIKARI,
                Library.MICROMETER_CORE,
                Library.POSTGRESQL,
                Library.SPRING_JDBC,
                Library.SPRING_WEB_MVC);
    }

    @Override
    protected Class<?> annotatedBean() {
        return Payments.class;
    }

    @Override
    protected Class<?> argument() {
        return Payment.class;
    }

    @Test
    void aDuplicateCallGetsTheFirstResult() {
        Payment payment = new Payment("call", new BigDecimal("9.50"));
        Receipt first = payments.chargeOnce(payment);

        assertThat(payments.chargeOnce(payment)).isEqualTo(first).isNotSameAs(first);
        assertThatThrownBy(() -> payments.chargeOnce(new Payment("call", BigDecimal.ONE)))
                .isInstanceOf(IdempotencyConflictException.class);
        assertThat(charges("call")).isOne();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/payments", "/later-payments"})
    void aDuplicateRequestGetsTheFirstResponse(String path) throws Exception {
        HttpResponse<String> first = pay(path, "9.50");
        HttpResponse<String> replay = pay(path, "9.50");
        HttpResponse<String> different = pay(path, "1");

        assertThat(List.of(first.statusCode(), replay.statusCode(), different.statusCode()))
                .containsExactly(201, 201, 422);
        assertThat(replay.body()).isEqualTo(first.body()).contains("9.50");
        assertThat(replay.headers().allValues("Location"))
                .hasSize(1)
                .isEqualTo(first.headers().allValues("Location"));
        assertThat(first.headers().firstValue("Idempotent-Replayed")).isEmpty();
        assertThat(replay.headers().firstValue("Idempotent-Replayed")).hasValue("true");
        assertThat(different.headers().firstValue("Content-Type")).hasValue("application/problem+json");
        assertThat(charges(path)).isOne();
    }

    @Test
    void actuatorShowsTheStoresHealth() throws Exception {
        assertThat(http.get("/actuator/health/lockonce").body())
                .contains("\"status\":\"UP\"", "\"idempotency.jdbc\":\"UP\"");
    }

    @Test
    void actuatorLooksAKeyUpAndResolvesIt() throws Exception {
        Receipt receipt = payments.chargeOnce(new Payment("operated", BigDecimal.TEN));
        String lookUp = "/actuator/idempotency?name=charge&key=operated";
        assertThat(http.get(lookUp).body())
                .contains("COMPLETED")
                .doesNotContain(receipt.number().toString());

        HttpResponse<String> resolved = http.post(
                "/actuator/idempotency", "{\"action\":\"forget-completed\",\"name\":\"charge\",\"key\":\"operated\"}");

        assertThat(resolved.statusCode()).isEqualTo(200);
        assertThat(http.get(lookUp).body()).contains("ABSENT");
    }

    private HttpResponse<String> pay(String path, String amount) throws Exception {
        return http.post(path, "{\"id\":\"%s\",\"amount\":%s}".formatted(path, amount), "Idempotency-Key", "key-1");
    }

    private Integer charges(String id) {
        return database.queryForObject("SELECT count(*) FROM payments WHERE id = ?", Integer.class, id);
    }
}

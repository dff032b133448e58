package io.lockonce.idempotent.internal.operations;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.IdempotencyOutcomeUnknownException;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyResultUnavailableException;
import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.idempotent.IdempotentCall;
import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.UnknownOutcome;
import io.lockonce.idempotent.internal.boot.IdempotencyAutoConfiguration;
import io.lockonce.idempotent.internal.engine.IdempotencyEngine;
import io.lockonce.idempotent.internal.engine.RecordHandle;
import io.lockonce.support.health.StoreProbe;
import io.lockonce.test.server.Loopback;
import io.micrometer.core.instrument.MeterRegistry;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpHeaders;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.web.SecurityFilterChain;
import tools.jackson.databind.json.JsonMapper;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@ExtendWith(OutputCaptureExtension.class)
class EndpointTest {

    private static final String KEY = "a/../b.json 100%25 +&é😀,\nforged";
    private static final IdempotencyRequest PAY = leased(IdempotencyRequest.ofKey("pay", KEY));
    private static final Map<String, String> ADDRESS = Map.of("name", "pay", "key", KEY);

    @EnableAutoConfiguration
    static class Application {

        @Bean
        SecurityFilterChain security(HttpSecurity http) {
            return http.csrf(csrf -> csrf.disable())
                    .httpBasic(Customizer.withDefaults())
                    .build();
        }
    }

    private record Answer(int status, Map<?, ?> body) {

        void isError(int expected, String cause) {
            assertThat(status).as("%s", body).isEqualTo(expected);
            assertThat(String.valueOf(body.get("error"))).contains(cause);
        }
    }

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final JsonMapper json = new JsonMapper();
    private ConfigurableApplicationContext context;
    private IdempotencyTemplate template;
    private JdbcTemplate jdbc;

    @BeforeAll
    void start() {
        context = new SpringApplicationBuilder(Application.class)
                .properties("server.port=0", "server.address=" + Loopback.HOST, "spring.application.name=shop")
                .properties("lockonce.lock.backend=local", "lockonce.idempotent.endpoint.resolve-enabled=true")
                .properties("spring.security.user.name=olga", "spring.security.user.password=any")
                .properties("management.endpoints.web.exposure.include=idempotency,metrics")
                .run();
        template = context.getBean(IdempotencyTemplate.class);
        jdbc = context.getBean(JdbcTemplate.class);
    }

    @AfterAll
    void stop() {
        context.close();
    }

    @AfterEach
    void clear() {
        jdbc.update("DELETE FROM lockonce_idempotency");
    }

    @Test
    void aLookUpShowsTheStateOfAnyKeyAndNothingThatIsStored() {
        assertThat(get(ADDRESS).body().get("state")).isEqualTo("ABSENT");

        run(PAY.payload("card number"), "receipt");

        assertThat(get(ADDRESS))
                .isEqualTo(new Answer(200, Map.of("name", "pay", "key", KEY, "strategy", "key", "state", "COMPLETED")));
    }

    private String pay(IdempotencyRequest request, IdempotentCall.OutsideWork<String, RuntimeException> provider) {
        return template.execute(request.transactional(false).payload("card number"), String.class, () -> {
            IdempotentCall call = IdempotentCall.current();
            call.local("reserve", String.class, () -> "a secret result");
            return call.outsideOnce("charge", String.class, provider);
        });
    }

    private void timeOut(IdempotencyRequest request) {
        assertThatIllegalStateException()
                .isThrownBy(() -> pay(request, key -> {
                    throw new IllegalStateException("timed out");
                }));
    }

    private Map<?, ?> onlyCallOf(Answer page) {
        assertThat((List<?>) page.body().get("calls")).hasSize(1);
        return (Map<?, ?>) ((List<?>) page.body().get("calls")).get(0);
    }

    record Pickup(String van, int hour) {}

    @Test
    void aMisspeltResultOfAStepIsNotUsedAndCanBeCorrected() {
        Supplier<Pickup> book = () -> template.execute(
                IdempotencyRequest.ofKey("book", KEY).transactional(false),
                Pickup.class,
                () -> IdempotentCall.current().outsideOnce("pickup", Pickup.class, key -> {
                    throw new IllegalStateException("timed out");
                }));
        assertThatIllegalStateException().isThrownBy(book::get);

        completePickup("{\"vehicle\":\"v\",\"hour\":9}");
        assertThatThrownBy(book::get)
                .isInstanceOf(IdempotencyOutcomeUnknownException.class)
                .hasStackTraceContaining("no field \"vehicle\"");
        completePickup("{\"van\":\"v\",\"hour\":9}");

        assertThat(book.get()).isEqualTo(new Pickup("v", 9));
    }

    private void completePickup(String result) {
        String id = (String) onlyCallOf(send(to("idempotency/unknown"))).get("id");
        Answer answer = post(
                "idempotency/unknown", Map.of("id", id, "action", "complete-step", "step", "pickup", "result", result));
        assertThat(answer.status()).isEqualTo(200);
    }

    @Test
    void anOperatorListsAnUnknownStepAndResolvesItAndThatIsLogged(CapturedOutput log) {
        IdempotencyRequest request =
                IdempotencyRequest.ofKey("pay", KEY).caller(new Caller("acme", "\0session S3CRET"));
        timeOut(request);
        timeOut(IdempotencyRequest.ofKey("refund", "other"));

        Answer page = send(to("idempotency/unknown?name=pay&olderThan=0s"));
        Map<?, ?> call = onlyCallOf(page);
        String id = (String) call.get("id");

        assertThat(List.of(call.get("key"), call.get("tenant"), call.get("finishedSteps"), call.get("unknownStep")))
                .containsExactly(KEY, "acme", List.of("reserve"), "charge");
        assertThat(page.toString()).doesNotContain("card number", "secret result", "S3CRET");
        post("idempotency/unknown", Map.of("id", id, "action", "forget")).isError(409, "would run again");
        post(with("tenant", "acme", "action", "forget")).isError(409, "would run again");
        post("idempotency/unknown", Map.of("id", id, "action", "complete-step")).isError(400, "need a step");
        post("idempotency/unknown", Map.of("id", id, "action", "forget-step", "step", "reserve"))
                .isError(409, "no unknown step");
        Answer resolved = post(
                "idempotency/unknown",
                Map.of("id", id, "action", "Complete-Step", "step", "charge", "result", "\"ch_1\""));

        assertThat(resolved.status()).isEqualTo(200);
        assertThat(log.getAll())
                .contains("by \"olga\": step \"charge\" has taken effect")
                .doesNotContain("\nforged");
        assertThat(pay(request, key -> "charged again")).isEqualTo("ch_1");
    }

    @Test
    void theListHasPagesAndGauges() {
        timeOut(IdempotencyRequest.ofKey("pay", "1"));
        timeOut(IdempotencyRequest.ofKey("pay", "2"));

        Answer first = send(to("idempotency/unknown?limit=1"));
        Answer second = send(to("idempotency/unknown?after=" + first.body().get("next")));

        assertThat(onlyCallOf(second).get("key")).isNotEqualTo(onlyCallOf(first).get("key"));
        assertThat(second.body().get("next")).isNull();
        assertThat((List<?>)
                        send(to("idempotency/unknown?olderThan=PT1H")).body().get("calls"))
                .isEmpty();
        send(to("idempotency/unknown?after=1")).isError(400, "not the id");
        send(to("idempotency/unknown?limit=0")).isError(400, "from 1 to");
        MeterRegistry meters = context.getBean(MeterRegistry.class);
        Awaitility.await()
                .until(() -> meters.get("lockonce.idempotent.unknown.outcomes")
                                .gauge()
                                .value()
                        == 2);
        assertThat(meters.get("lockonce.idempotent.oldest.unknown").gauge().value())
                .isPositive();
    }

    @Test
    void aKeyIsFoundOnlyInItsOwnScope() {
        run(
                IdempotencyRequest.ofClientKey("pay", KEY)
                        .caller(new Caller("acme", "olga"))
                        .consumerGroup("g"),
                "done");
        Map<String, String> whole =
                with("strategy", "client-key", "tenant", "acme", "user", "olga", "consumerGroup", "g");

        assertThat(get(whole).body().get("state")).isEqualTo("COMPLETED");
        for (String part : List.of("tenant", "user", "consumerGroup")) {
            Map<String, String> less = new HashMap<>(whole);
            less.remove(part);
            assertThat(get(less).body().get("state")).as(part).isEqualTo("ABSENT");
        }
    }

    @Test
    void neitherATokenNorASessionIsRepeatedOrLogged(CapturedOutput log) {
        String token = template.issueToken("pay");
        run(IdempotencyRequest.ofToken("pay", token).anonymous(true), "done");
        run(IdempotencyRequest.ofClientKey("pay", KEY).caller(new Caller(null, "\0session S3CRET")), "done");

        List<Answer> answers = List.of(
                post(with("strategy", "token", "key", token, "action", "forget-completed")),
                post(with("strategy", "client-key", "user", "\0session S3CRET", "action", "forget-completed")));

        assertThat(answers).allMatch(answer -> answer.status() == 200);
        assertThat(answers + log.getAll()).doesNotContain(token, "S3CRET");
    }

    @Test
    void aForgottenKeyRunsAgainAndTheLogNamesTheOperator(CapturedOutput log) {
        crash();

        assertThat(post(with("action", "forget")).body().get("state")).isEqualTo("ABSENT");

        assertThat(run(PAY, "second")).isEqualTo("second");
        assertThat(log).contains("\\u000aforged", "with forget by \"olga\"").doesNotContain("\nforged");
    }

    @Test
    void aCompletedKeyIsForgottenOnlyOnPurpose() {
        run(PAY, "first");

        post(with("action", "forget")).isError(409, "is COMPLETED");
        post(with("action", "complete", "result", "\"other\"")).isError(409, "is COMPLETED");
        assertThat(run(PAY, "second")).isEqualTo("first");

        assertThat(post(with("action", "forget-completed")).status()).isEqualTo(200);
        assertThat(run(PAY, "second")).isEqualTo("second");
    }

    @Test
    void aCallThatCompletesAfterAllKeepsItsRecord() {
        crash();
        RecordHandle unknown =
                context.getBean(IdempotencyEngine.class).locate(PAY).orElseThrow();
        template.resolve(PAY, "late");

        assertThat(unknown.deleteUnlessCompleted()).isFalse();
        assertThat(unknown.complete("the operator's", Duration.ofDays(1))).isFalse();
        assertThat(run(PAY, "second")).isEqualTo("late");
    }

    @Test
    void aKeyMarkedCompletedWithoutAResultNeverRunsAgain() {
        crash();

        assertThat(post(with("action", "complete")).body().get("state")).isEqualTo("COMPLETED");

        assertThatThrownBy(() -> run(PAY, "second")).isInstanceOf(IdempotencyResultUnavailableException.class);
        assertThat(retention()).isGreaterThan(Duration.ofDays(36_525));
    }

    @Test
    void duplicatesGetTheResultThatTheOperatorGave() {
        crash();

        post(with("action", "complete", "result", "\"paid\"", "retention", "30d"));

        assertThat(run(PAY, "second")).isEqualTo("paid");
        assertThat(retention()).isBetween(Duration.ofDays(29), Duration.ofDays(31));
    }

    @ParameterizedTest
    @CsvSource({"false, 409, is RUNNING", "true, 409, is RUNNING"})
    void aRunningCallIsLeftAlone(boolean transactional, int status, String cause) {
        IdempotencyRequest request = IdempotencyRequest.ofKey("pay", KEY).transactional(transactional);

        template.execute(request, String.class, () -> {
            Stream.of("forget", "forget-completed", "complete")
                    .forEach(action -> post(with("action", action)).isError(status, cause));
            return "first";
        });

        assertThat(run(request, "second")).isEqualTo("first");
    }

    @Test
    void badInputIsRefusedWithItsCauseAndChangesNothing() {
        crash();

        get(Map.of("key", "k")).isError(400, "name is missing");
        get(Map.of("name", "pay")).isError(400, "key is missing");
        get(with("key", " ")).isError(400, "key is blank");
        get(with("key", "k".repeat(1025))).isError(400, "1,024 bytes");
        get(with("strategy", "submit")).isError(400, "strategy \"submit\"");
        get(with("user", "ann")).isError(400, "not scoped by user");
        post(ADDRESS).isError(400, "action is missing");
        post(with("action", "drop")).isError(400, "action is \"drop\"");
        post(with("action", "forget", "result", "1")).isError(400, "only with the action complete");
        post(with("action", "complete", "result", "paid")).isError(400, "not JSON");
        post(with("action", "complete", "result", "1" + " ".repeat(1 << 20))).isError(400, "max-result-size");
        post(with("action", "complete", "retention", "soon")).isError(400, "retention \"soon\"");
        post(with("action", "complete", "retention", "86400")).isError(400, "with its unit");
        post(with("action", "complete", "retention", "0s")).isError(400, "retention \"0s\"");

        assertThat(template.lookUp(PAY)).isEqualTo(KeyState.OUTCOME_UNKNOWN);
    }

    @Test
    void aStoreThatFailsIsNeverTakenForAnAbsentKey() {
        Runnable check = context.getBean("lockonceIdempotencyProbe", StoreProbe.class)
                .checks()
                .get("idempotency.jdbc");
        check.run();
        jdbc.execute("ALTER TABLE lockonce_idempotency RENAME TO elsewhere");
        try {
            get(ADDRESS).isError(503, "store failed");
            assertThatThrownBy(check::run).isInstanceOf(IdempotencyStoreException.class);
        } finally {
            jdbc.execute("ALTER TABLE elsewhere RENAME TO lockonce_idempotency");
        }
    }

    @Test
    void bootExportsTheTimerAndTheCounters() {
        Stream.of("a", "b", "c").forEach(result -> run(IdempotencyRequest.ofKey("metered", KEY), result));

        assertThat(metric("?tag=name:metered&tag=outcome:replayed")).contains("{statistic=COUNT, value=2.0}");
        assertThat(metric(".leases.lost")).contains("value=0.0");
        assertThat(metric(".completions.retried")).contains("value=0.0");
    }

    @Test
    void resolvingIsOffUntilEnabled() {
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(IdempotencyAutoConfiguration.class))
                .withPropertyValues(
                        "spring.application.name=shop",
                        "lockonce.idempotent.store=local",
                        "management.endpoints.web.exposure.include=idempotency")
                .run(other -> {
                    IdempotencyTemplate local = other.getBean(IdempotencyTemplate.class);
                    local.execute(PAY, String.class, () -> "done");

                    var answer = other.getBean(IdempotencyEndpoint.class)
                            .resolve(
                                    SecurityContext.NONE,
                                    "forget-completed",
                                    "pay",
                                    KEY,
                                    null,
                                    null,
                                    null,
                                    null,
                                    null,
                                    null,
                                    null);

                    new Answer(answer.getStatus(), answer.getBody()).isError(403, "resolve-enabled");
                    assertThat(local.lookUp(PAY)).isEqualTo(KeyState.COMPLETED);
                });
    }

    private static IdempotencyRequest leased(IdempotencyRequest request) {
        return request.transactional(false).onUnknownOutcome(UnknownOutcome.REJECT);
    }

    private String run(IdempotencyRequest request, String result) {
        return template.execute(request, String.class, () -> result);
    }

    /** Leaves the record of a call whose lease has run out. */
    private void crash() {
        run(PAY, "first");
        jdbc.update("UPDATE lockonce_idempotency SET result = NULL, lease_end = 1");
    }

    private Duration retention() {
        return Duration.ofMillis(jdbc.queryForObject("SELECT expires_at FROM lockonce_idempotency", Long.class)
                - System.currentTimeMillis());
    }

    private static Map<String, String> with(String... namesAndValues) {
        Map<String, String> parameters = new HashMap<>(ADDRESS);
        for (int i = 0; i < namesAndValues.length; i += 2) {
            parameters.put(namesAndValues[i], namesAndValues[i + 1]);
        }
        return parameters;
    }

    private String metric(String suffix) {
        return String.valueOf(
                send(to("metrics/lockonce.idempotent" + suffix)).body().get("measurements"));
    }

    private Answer get(Map<String, String> parameters) {
        return send(to(parameters.entrySet().stream()
                .map(each -> each.getKey() + "=" + URLEncoder.encode(each.getValue(), UTF_8))
                .collect(Collectors.joining("&", "idempotency?", ""))));
    }

    private Answer post(Map<String, String> parameters) {
        return post("idempotency", parameters);
    }

    private Answer post(String path, Map<String, String> parameters) {
        return send(to(path).header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString(json.writeValueAsString(parameters))));
    }

    private HttpRequest.Builder to(String path) {
        String port = context.getEnvironment().getProperty("local.server.port");
        return HttpRequest.newBuilder(URI.create("http://" + Loopback.HOST + ":" + port + "/actuator/" + path))
                .header("Authorization", "Basic " + HttpHeaders.encodeBasicAuth("olga", "any", UTF_8));
    }

    private Answer send(HttpRequest.Builder request) {
        HttpResponse<String> response = http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .join();
        return new Answer(response.statusCode(), json.readValue(response.body(), Map.class));
    }
}

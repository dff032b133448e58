package io.lockonce.samples.flashsale;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockMode;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.LockTimeoutException;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.redis.RedisLockBackend;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisServer;
import io.lockonce.test.server.Relay;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.HttpStatus;
import org.springframework.util.StringUtils;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What an operator sees of the sample, while another application shares its Redis. */
class OperationsTest {

    private static final String KEY = "test:a/b, c\n订单";
    private static final HttpClient HTTP = HttpClient.newHttpClient();
    private static final JsonMapper JSON = new JsonMapper();

    private static RedisServer redis;
    private static Relay network;
    private static ConfigurableApplicationContext sample;
    private static LockEngine billing;

    @RestController
    static class Probes {

        private final LockTemplate locks;

        Probes(LockTemplate locks) {
            this.locks = locks;
        }

        @GetMapping("/try")
        String attempt() {
            return locks.execute(LockRequest.of(KEY).name("test").waitTime(Duration.ZERO), lock -> "ran");
        }

        @GetMapping("/wrapped")
        void wrapped() {
            throw new ResponseStatusException(HttpStatus.TOO_MANY_REQUESTS, "own", new LockTimeoutException("taken"));
        }

        @GetMapping("/stuck")
        void stuck() throws InterruptedException {
            locks.execute(
                    LockRequest.of("stuck").name("stuck").leaseTime(Duration.ofSeconds(3)),
                    lock -> new CountDownLatch(1).await(1, TimeUnit.MINUTES));
        }
    }

    @BeforeAll
    static void start() {
        redis = RedisServer.start();
        network = new Relay();
        sample = SpringApplication.run(
                FlashSaleApplication.class,
                "--server.port=0",
                "--spring.data.redis.host=" + Loopback.HOST,
                "--spring.data.redis.port=" + network.route(redis.port()),
                "--management.endpoint.health.show-details=always",
                "--lockonce.lock.host=web-1",
                "--lockonce.lock.endpoint.release-enabled=true");
        billing = LockEngine.builder(RedisLockBackend.connectingTo("redis://" + redis.address(), "lockonce"))
                .origin("billing", "secret-host")
                .build();
        billing.connect().toCompletableFuture().join();
    }

    @AfterAll
    static void stop() {
        billing.close();
        sample.close();
        network.close();
        redis.close();
    }

    @Test
    void anotherApplicationsHoldIsShownToOperatorsAndNotToClients() {
        try (LockHandle held = billing.acquire(LockRequest.of(KEY))) {
            for (String query : List.of("", "?backend=REDIS&key=" + URLEncoder.encode(KEY, StandardCharsets.UTF_8))) {
                JsonNode lock = json("/actuator/locks" + query).at("/locks/0");
                assertThat(lock.get("key").asString()).isEqualTo(KEY);
                assertThat(lock.at("/holders/0/application").asString()).isEqualTo("billing");
                assertThat(lock.at("/holders/0/host").asString()).isEqualTo("secret-host");
                assertThat(Instant.parse(lock.at("/holders/0/since").asString()))
                        .isAfter(Instant.now().minusSeconds(60));
            }
            HttpResponse<String> refusal = get("/try").join();
            assertThat(refusal.statusCode()).isEqualTo(409);
            assertThat(refusal.headers().firstValue("Content-Type")).hasValue("application/problem+json");
            assertThat(refusal.body()).contains("busy").doesNotContain("billing", "secret-host", "test:");
        }
        assertThat(get("/wrapped").join().statusCode()).isEqualTo(429);
    }

    @Test
    void aForcedReleaseNeedsTheHoldersIdAndEndsItsWork() {
        CompletableFuture<HttpResponse<String>> stuck = get("/stuck");
        String holder = await().until(
                        () -> json("/actuator/locks?key=stuck")
                                .at("/locks/0/holders/0/id")
                                .asString(""),
                        id -> !id.isEmpty());
        assertThat(holder).startsWith("flash-sale.web-1.");
        assertThat(scrape()).contains("lockonce_lock_held{backend=\"redis\",name=\"stuck\"} 1.0");
        assertThat(release(Map.of("key", "stuck"))).isEqualTo(400);
        assertThat(release(Map.of("key", "stuck", "holder", holder + "0"))).isEqualTo(409);
        assertThat(release(Map.of("key", "stuck", "holder", holder))).isEqualTo(202);

        assertThat(stuck.join().body()).contains("The lock was lost");
        assertThat(json("/actuator/locks?key=stuck").at("/locks/0/holders")).isEmpty();
        assertThat(scrape())
                .contains(
                        "lockonce_lock_held{backend=\"redis\",name=\"stuck\"} 0.0",
                        "lockonce_lock_waiting{backend=\"redis\",name=\"stuck\"} 0.0",
                        "lockonce_lock_hold_seconds_count{backend=\"redis\",name=\"stuck\"} 1",
                        "lockonce_lock_losses_total{backend=\"redis\",name=\"stuck\"} 1.0",
                        "lockonce_lock_renewals_total{backend=\"redis\",outcome=\"refused\"} 1.0");
    }

    @ParameterizedTest
    @CsvSource({"backend=jdbc, is in use", "cursor=x, cursor", "size=0, size of a page", "key=, blank"})
    void badInputIsExplained(String query, String cause) {
        HttpResponse<String> reply = get("/actuator/locks?" + query).join();
        assertThat(reply.statusCode()).isEqualTo(400);
        assertThat(reply.body()).contains(cause);
    }

    @Test
    void healthAndErrorsFollowTheStore() {
        assertThat(json("/actuator/health/lockonce").at("/details/lock.redis").asString())
                .isEqualTo("UP");
        network.cut();
        try {
            assertThat(json("/actuator/health/lockonce").get("status").asString())
                    .isEqualTo("DOWN");
            assertThat(get("/actuator/locks").join().statusCode()).isEqualTo(503);
            HttpResponse<String> refusal = get("/try").join();
            assertThat(refusal.statusCode()).isEqualTo(503);
            assertThat(refusal.body()).doesNotContain(Loopback.HOST);
        } finally {
            network.heal();
        }
        await().until(() -> get("/actuator/health/lockonce").join().statusCode() == 200);
    }

    @Test
    void theAlertRulesForLocksUseOnlySeriesAndLabelsThatAreExported() throws IOException {
        assertThat(get("/try").join().body()).isEqualTo("ran");
        String exported = scrape();
        String rules = Files.readString(Path.of("../../config/prometheus/alerts.yml"));
        List<MatchResult> uses = Pattern.compile("by \\(job, (\\w+)\\) \\((?:\\w+\\()?(\\w+)(?:\\{(.*?)})?[\\[)]")
                .matcher(rules)
                .results()
                .toList();
        assertThat(uses)
                .hasSize(StringUtils.countOccurrencesOf(rules, "lockonce_lock_"))
                .hasSize(5)
                .allSatisfy(use -> assertThat(exported.lines())
                        .anyMatch(line -> line.startsWith(use.group(2) + "{")
                                && line.contains(use.group(1) + "=")
                                && line.contains(Objects.requireNonNullElse(use.group(3), "")
                                        // A rule that leaves a value out needs only the label.
                                        .replaceFirst("!=.*", "="))));
    }

    @Test
    void theGaugeHasTheAgeOfTheOldestLockThatIsStillHeld() {
        LockTemplate locks = sample.getBean(LockTemplate.class);
        long begun = System.nanoTime();
        try (LockHandle old = locks.acquire(LockRequest.of("old").name("aging").mode(LockMode.READ))) {
            double age = await().until(OperationsTest::oldestHold, seconds -> seconds > 0.5);
            try (LockHandle young = locks.acquire(LockRequest.of("young").name("aging"))) {
                double next = await().until(OperationsTest::oldestHold, seconds -> seconds > age + 1);
                assertThat(next).isLessThan((System.nanoTime() - begun) / 1e9);
                assertThat(((LockEngine) locks).oldestHolds())
                        .filteredOn(hold -> hold.name().equals("aging"))
                        .singleElement()
                        .matches(hold -> hold.age().toMillis() >= (long) (next * 1000));
            }
        }
        await().until(OperationsTest::oldestHold, seconds -> seconds == 0);
    }

    private static double oldestHold() {
        String series = "lockonce_lock_oldest_hold_seconds{backend=\"redis\",name=\"aging\"} ";
        return scrape().lines()
                .filter(line -> line.startsWith(series))
                .mapToDouble(line -> Double.parseDouble(line.substring(series.length())))
                .findFirst()
                .orElseThrow();
    }

    private static String scrape() {
        return get("/actuator/prometheus").join().body();
    }

    private static JsonNode json(String path) {
        return JSON.readTree(get(path).join().body());
    }

    private static CompletableFuture<HttpResponse<String>> get(String path) {
        return HTTP.sendAsync(to(path).build(), HttpResponse.BodyHandlers.ofString());
    }

    private static int release(Map<String, String> body) {
        HttpRequest request = to("/actuator/locks")
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString(JSON.writeValueAsString(body)))
                .build();
        return HTTP.sendAsync(request, HttpResponse.BodyHandlers.discarding())
                .join()
                .statusCode();
    }

    private static HttpRequest.Builder to(String path) {
        return HttpRequest.newBuilder(URI.create(
                "http://" + Loopback.HOST + ":" + sample.getEnvironment().getProperty("local.server.port") + path));
    }
}

package io.lockonce.idempotent.internal.web;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.http.HttpResponse;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.util.StringUtils;

class HttpTest {

    private static final String ORDER = "{\"sku\": \"书\", \"amount\": 10.50}";
    private static final String FORM = "application/x-www-form-urlencoded";

    @AutoClose
    private static final RunningShop SHOP = new RunningShop(List.of(AsyncApi.class));

    private final String user = UUID.randomUUID().toString();

    @BeforeEach
    void reset() {
        Shop.RUNS.set(0);
    }

    private HttpResponse<String> post(String path, String body, String... headers) {
        String[] own = {"Authorization", RunningShop.basic(user)};
        return SHOP.send(path, body, StringUtils.concatenateStringArrays(own, headers));
    }

    private HttpResponse<String> keyed(String path, String body, String... headers) {
        return post(path, body, StringUtils.concatenateStringArrays(new String[] {"Idempotency-Key", "k"}, headers));
    }

    static void assertReplay(HttpResponse<String> first, HttpResponse<String> again, int status) {
        assertThat(List.of(first.statusCode(), again.statusCode()))
                .as(first.body() + again.body())
                .containsOnly(status);
        assertThat(again.body()).isEqualTo(first.body());
        assertThat(repeatable(again)).isEqualTo(repeatable(first));
        assertThat(first.headers().firstValue("Idempotent-Replayed")).isEmpty();
        assertThat(again.headers().firstValue("Idempotent-Replayed")).hasValue("true");
    }

    private static Map<String, List<String>> repeatable(HttpResponse<String> response) {
        Map<String, List<String>> headers = new HashMap<>(response.headers().map());
        headers.keySet().removeIf(name -> name.matches("(?i)date|set-cookie|idempotent-replayed"));
        return headers;
    }

    static void assertProblem(HttpResponse<String> response, int status) {
        assertThat(response.statusCode()).isEqualTo(status);
        assertThat(response.headers().firstValue("Content-Type")).hasValue("application/problem+json");
        assertThat(response.body()).contains("\"title\"");
    }

    @Test
    void aReplayRepeatsStatusHeadersAndBytesButNoCookies() {
        HttpResponse<String> first = post("/orders/a?x=1&y=a+b", ORDER, "Idempotency-Key", "a\\b", "X-Request-Id", "1");
        HttpResponse<String> again = post(
                "/orders/a?y=a%20b&x=1",
                "{\"amount\":10.5,\"sku\":\"书\"}",
                "Idempotency-Key",
                "\"a\\\\b\"",
                "X-Request-Id",
                "2",
                "Accept-Language",
                "fr");

        assertReplay(first, again, 201);
        assertThat(first.body()).contains("10.50", "\"at\"");
        assertThat(first.headers().allValues("Set-Cookie")).containsExactly("cart=secret");
        assertThat(again.headers().allValues("Set-Cookie")).isEmpty();
        assertThat(again.headers().allValues("X-Tag")).containsExactly("a", "b");
        assertThat(Shop.RUNS).hasValue(1);
    }

    @Test
    void anEmptyBinaryOrClientErrorResponseIsReplayedAndAServerErrorIsNot() {
        assertReplay(keyed("/accepted", ""), keyed("/accepted", ""), 202);
        assertThat(keyed("/status", "500").body())
                .isNotEqualTo(keyed("/status", "500").body());
        assertReplay(keyed("/status", "402"), keyed("/status", "402"), 402);
        assertThat(Shop.RUNS).hasValue(4);
    }

    @Test
    void aServerErrorSetWhileRenderingIsAFailureToo() {
        assertThat(List.of(keyed("/broken", ""), keyed("/broken", "")))
                .extracting(reply -> reply.statusCode() + " " + reply.body())
                .containsExactly("502 broken 1", "502 broken 2");
    }

    @Test
    void aGuestWhoGainsASessionStillGetsTheReplay() {
        HttpResponse<String> first = SHOP.send("/status", "200", "Idempotency-Key", user);
        String cookie = SHOP.send("/visit", null)
                .headers()
                .firstValue("Set-Cookie")
                .orElseThrow()
                .split(";")[0];

        assertReplay(first, SHOP.send("/status", "200", "Idempotency-Key", user, "Cookie", cookie), 200);
    }

    @Test
    void aMissingOrMalformedKeyIs400() {
        assertProblem(post("/orders/a", ORDER), 400);
        assertProblem(keyed("/orders/a", ORDER, "Idempotency-Key", "second"), 400);
        for (String key : List.of(
                "", "\"\"", "\" \"", "\"open", "a,b", "\"a\\n\"", "x".repeat(256), "\"" + "x".repeat(7000) + "\"")) {
            assertProblem(post("/orders/a", ORDER, "Idempotency-Key", key), 400);
        }
        assertThat(Shop.RUNS).hasValue(0);
        assertThat(post("/orders/a", ORDER, "Idempotency-Key", "\"" + "x".repeat(255) + "\"")
                        .statusCode())
                .isEqualTo(201);
    }

    @Test
    void anotherPayloadPathOrQueryIs422() {
        keyed("/orders/a", ORDER);

        assertProblem(keyed("/orders/a", ORDER.replace("10.50", "11")), 422);
        assertProblem(keyed("/orders/b", ORDER), 422);
        assertProblem(keyed("/orders/a?gift=true", ORDER), 422);
        assertThat(Shop.RUNS).hasValue(1);
    }

    @Test
    void aRequestThatIsStillRunningIs409WithRetryAfter() {
        CompletableFuture<HttpResponse<String>> first = CompletableFuture.supplyAsync(() -> keyed("/slow", ""));
        Awaitility.await().until(() -> Shop.RUNS.get() == 1);

        HttpResponse<String> early = keyed("/slow", "");

        Shop.SLOW.release();
        assertProblem(early, 409);
        assertThat(early.headers().firstValue("Retry-After")).hasValue("1");
        assertReplay(first.join(), keyed("/slow", ""), 200);
    }

    @Test
    void aResponseWhoseCommitFailsLeavesNoTrace() {
        HttpResponse<String> response = keyed("/doomed", "");

        assertThat(response.statusCode()).isEqualTo(502);
        assertThat(response.headers().firstValue("Location")).isEmpty();
        assertThat(response.body()).doesNotContain("created");
    }

    @Test
    void eachUserHasKeysOfTheirOwnAndAnUnknownUserHasNone() {
        String[] other = {"Authorization", RunningShop.basic("other"), "Idempotency-Key", "k"};
        assertThat(keyed("/orders/a", ORDER).body())
                .isNotEqualTo(SHOP.send("/orders/a", ORDER, other).body());
        assertThat(post("/comments", "hi").body())
                .isNotEqualTo(SHOP.send("/comments", "hi", other).body());

        assertProblem(SHOP.send("/orders/a", ORDER, "Idempotency-Key", "k"), 403);
        assertProblem(SHOP.send("/comments", "hi"), 403);
        assertReplay(
                SHOP.send("/status", "200", "Idempotency-Key", user),
                SHOP.send("/status", "200", "Idempotency-Key", user),
                200);
    }

    @Test
    void aSessionStandsForAUserWhoHasNotSignedIn() {
        String[] session = {
            "Cookie",
            SHOP.send("/session", null)
                    .headers()
                    .firstValue("Set-Cookie")
                    .orElseThrow()
                    .split(";")[0]
        };

        assertReplay(SHOP.send("/comments", "hi", session), SHOP.send("/comments", "hi", session), 200);
    }

    @Test
    void methodSecurityRunsBeforeAReplay() {
        keyed("/orders/a", ORDER);
        Shop.BANNED.add(user);

        assertThat(keyed("/orders/a", ORDER).statusCode()).isEqualTo(403);
    }

    @Test
    void aHandlerAndTheServiceThatItCallsEachUseTheirOwnKey() {
        String order = "{\"sku\": \"" + user + "\"}";
        assertReplay(keyed("/reserve", order), keyed("/reserve", order), 201);

        HttpResponse<String> other = post("/reserve", order, "Idempotency-Key", "other");

        assertThat(other.headers().firstValue("Idempotent-Replayed")).isEmpty();
        assertThat(other.body()).contains("\"data\":1");
    }

    @Test
    void anUploadIsComparedByItsContent() {
        assertReplay(upload("one", "content"), upload("two", "content"), 200);
        assertProblem(upload("one", "changed"), 422);
    }

    private HttpResponse<String> upload(String boundary, String content) {
        String body =
                "--%s\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a.txt\"\r\n\r\n%s\r\n--%1$s--\r\n";
        return keyed(
                "/upload",
                body.formatted(boundary, content),
                "Content-Type",
                "multipart/form-data; boundary=" + boundary);
    }

    @Test
    void aHandlerThatReadsTheRequestItselfIsComparedByItsFormAndRefusesABodyThatItHides() {
        assertReplay(
                keyed("/raw", "street=a&_csrf=1", "Content-Type", FORM),
                keyed("/raw", "_csrf=2&street=a", "Content-Type", FORM),
                200);
        assertProblem(keyed("/raw", "street=b", "Content-Type", FORM), 422);
        assertThat(post("/raw", ORDER, "Idempotency-Key", "json").statusCode()).isEqualTo(500);
        assertThat(Shop.RUNS).hasValue(1);
    }

    @Test
    void aFormRunsOnceForItsTokenWhichSurvivesAValidationError() {
        String token = post("/tokens/checkout", "").body().split("\"")[3];
        HttpResponse<String> invalid = post("/checkout", "street=&_idempotencyToken=" + token, "Content-Type", FORM);
        assertThat(invalid.headers().firstValue("Location").orElseThrow()).endsWith("/form");

        HttpResponse<String> first = post("/checkout", "street=a&_idempotencyToken=" + token, "Content-Type", FORM);

        assertReplay(first, post("/checkout", "street=a", "Content-Type", FORM, "Idempotency-Token", token), 302);
        assertThat(first.headers().firstValue("Location").orElseThrow()).endsWith("/orders/1");
    }

    @Test
    void anUnknownTokenIs400AndTokensAreIssuedOnlyForDeclaredOperationsAndKnownUsers() {
        assertProblem(post("/checkout", "street=a", "Content-Type", FORM), 400);
        assertProblem(post("/checkout", "street=a", "Content-Type", FORM, "Idempotency-Token", "A".repeat(43)), 400);
        assertThat(post("/tokens/unheard-of", "").statusCode()).isEqualTo(404);
        assertProblem(SHOP.send("/tokens/checkout", ""), 403);
        assertThat(Shop.RUNS).hasValue(0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/later/stage", "/later/mono"})
    void aHandlerThatCompletesLaterIsReplayed(String path) {
        assertReplay(keyed(path, "1"), keyed(path, "1"), 201);
        assertProblem(keyed(path, "2"), 422);
        assertProblem(keyed(path + "?x=1", "1"), 422);
        assertProblem(post(path, "1"), 400);
        assertProblem(SHOP.send(path, "1", "Idempotency-Key", "k"), 403);
        assertThat(Shop.RUNS).hasValue(1);
    }

    @Test
    void aServiceThatAHandlersMonoCallsOnAnotherThreadKnowsTheUser() {
        assertThat(post("/later/service", user).body()).isEqualTo("booked 1");
        assertThat(post("/later/service", user).body()).isEqualTo("booked 1");
        assertProblem(SHOP.send("/later/service", user, "Authorization", RunningShop.basic("bob")), 422);
    }
}

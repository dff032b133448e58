package io.lockonce.tests.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.idempotent.Idempotent;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.enums.ParameterIn;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import java.net.http.HttpResponse;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.service.annotation.HttpExchange;
import org.springframework.web.service.annotation.PatchExchange;
import reactor.core.publisher.Mono;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What holds in both Spring MVC and WebFlux. */
abstract class HttpContract {

    final String key = unique();

    abstract Server server();

    static String unique() {
        return UUID.randomUUID().toString();
    }

    @RestController
    @RequestMapping({"/api", "/old"})
    static class Covered {

        @RequestMapping({"/orders/{id:[a-z0-9]{1,9}}/pay", "/search"})
        Mono<String> any() {
            return Mono.just(unique());
        }

        @PostMapping("/own")
        @Idempotent(name = "own", required = false, anonymous = true)
        Mono<String> own() {
            return Mono.just(unique());
        }

        @PostMapping("/declared")
        @Parameter(name = "idempotency-key", in = ParameterIn.HEADER, description = "Ours")
        @ApiResponse(responseCode = "409", description = "Sold out")
        Mono<String> declared() {
            return Mono.just(unique());
        }
    }

    @RestController
    static class Others {

        @PostMapping("/shops/{region}/orders")
        Mono<String> order() {
            return Mono.just(unique());
        }

        @PostMapping({"/refunds/", "/returns"})
        Mono<String> giveBack() {
            return Mono.just(unique());
        }

        @PostMapping("/members")
        @Idempotent(name = "members", required = false)
        Mono<String> members() {
            return Mono.just(unique());
        }
    }

    record Cart(String item, int count) {}

    /** As a generator writes it from an OpenAPI document. */
    @RequestMapping("${shop.api}")
    interface CartsApi<T> {

        @PostMapping("/carts")
        Mono<String> create(@RequestBody T cart);

        @PostMapping(path = "/carts", params = "empty")
        default Mono<String> createEmpty() {
            return Mono.just(unique());
        }
    }

    @RestController
    static class Carts implements CartsApi<Cart> {

        @Override
        public Mono<String> create(Cart cart) {
            return Mono.just(unique());
        }
    }

    @RestController
    @HttpExchange("/api")
    static class Exchanges {

        @PatchExchange("/exchange")
        Mono<String> patch() {
            return Mono.just(unique());
        }
    }

    void assertReplayed(String method, String path) {
        HttpResponse<String> first = server().send(method, path, key);
        HttpResponse<String> second = server().send(method, path, key);
        assertThat(first.statusCode()).isEqualTo(200);
        assertThat(second.body()).isEqualTo(first.body());
        assertThat(second.headers().firstValue("Idempotent-Replayed")).hasValue("true");
    }

    void assertRunsEachTime(String method, String path, String... keys) {
        HttpResponse<String> first = server().send(method, path, keys);
        HttpResponse<String> second = server().send(method, path, keys);
        assertThat(first.statusCode()).isEqualTo(200);
        assertThat(second.statusCode()).isEqualTo(200);
        assertThat(second.body()).isNotEqualTo(first.body());
    }

    JsonNode operation(String method, String path) {
        return JsonMapper.shared()
                .readTree(server().send("GET", "/v3/api-docs").body())
                .required("paths")
                .required(path)
                .required(method);
    }

    @ParameterizedTest
    @CsvSource({
        "POST, /api/orders/7/pay",
        "PATCH, /api/orders/7/pay",
        "POST, /api/carts?empty",
        "PATCH, /api/exchange",
        "POST, /refunds/",
        "POST, /returns",
        "POST, /shops/eu/orders",
        "POST, /shops/%65u;a=b/orders"
    })
    void aCoveredRequestNeedsAKeyAndIsReplayed(String method, String path) {
        assertThat(server().send(method, path).statusCode()).isEqualTo(400);
        assertReplayed(method, path);
    }

    @ParameterizedTest
    @CsvSource({
        "GET, /api/orders/7/pay",
        "PUT, /api/orders/7/pay",
        "POST, /old/orders/7/pay",
        "POST, /api/search",
        "POST, /api/orders/draft/pay",
        "POST, /shops/us/orders"
    })
    void otherRequestsToACoveredHandlerAreUntouched(String method, String path) {
        assertRunsEachTime(method, path);
        assertRunsEachTime(method, path, key);
    }

    @Test
    void eachMethodAndPatternIsAnOperation() {
        assertReplayed("POST", "/api/orders/7/pay");
        assertReplayed("PATCH", "/api/orders/7/pay");
        assertThat(server().send("POST", "/api/orders/8/pay", key).statusCode()).isEqualTo(422);
    }

    @Test
    void aCoveredBodyIsComparedByItsValues() {
        HttpResponse<String> first = postCart("{\"item\":\"tea\",\"count\":1}");
        assertThat(first.statusCode()).isEqualTo(200);
        assertThat(postCart("{ \"count\": 1,\r\n\"item\": \"tea\" }").body()).isEqualTo(first.body());
        assertThat(postCart("{\"item\":\"tea\",\"count\":2}").statusCode()).isEqualTo(422);
    }

    private HttpResponse<String> postCart(String body) {
        return server().sendJson("POST", "/api/carts", body, key);
    }

    @Test
    void aHandlersOwnOptionalKeyWins() {
        assertRunsEachTime("POST", "/api/own");
        assertReplayed("POST", "/api/own");
    }

    @Test
    void anOptionalKeyMustBeWellFormed() {
        assertThat(server().send("POST", "/api/own", "").statusCode()).isEqualTo(400);
        assertThat(server().send("POST", "/api/own", "a,b").statusCode()).isEqualTo(400);
    }

    @Test
    void aRequestWithoutAKeyNeedsNoUser() {
        assertRunsEachTime("POST", "/members");
        assertThat(server().send("POST", "/members", key).statusCode()).isEqualTo(403);
    }

    @Test
    void theDocumentShowsACoveredOperation() {
        JsonNode post = operation("post", "/api/orders/{id}/pay");
        assertThat(post.at("/parameters/0/name").asString()).isEqualTo("Idempotency-Key");
        assertThat(post.path("responses").propertyNames()).containsExactly("200", "400", "409", "410", "422", "503");
        assertThat(post.at("/responses/200/headers").has("Idempotent-Replayed")).isTrue();
        assertThat(operation("put", "/api/orders/{id}/pay").toString()).doesNotContain("Idempoten");
        assertThat(operation("post", "/old/orders/{id}/pay").toString()).doesNotContain("Idempoten");
    }

    @Test
    void theDocumentRequiresAKeyOnlyIfEveryPathOfTheMappingIsCovered() {
        assertThat(keyIsRequired("/api/carts")).isTrue();
        assertThat(keyIsRequired("/shops/{region}/orders")).isFalse();
    }

    private boolean keyIsRequired(String path) {
        return operation("post", path)
                .path("parameters")
                .valueStream()
                .filter(parameter -> parameter.path("name").asString().equals("Idempotency-Key"))
                .findFirst()
                .orElseThrow()
                .required("required")
                .asBoolean();
    }

    @Test
    void theDocumentShowsAnOptionalKey() {
        JsonNode post = operation("post", "/members");
        assertThat(post.at("/parameters/0/required").toString()).isEqualTo("false");
        assertThat(post.path("responses").has("403")).isTrue();
    }

    @Test
    void theDocumentKeepsWhatTheApplicationDeclares() {
        JsonNode post = operation("post", "/api/declared");
        assertThat(post.path("parameters").size()).isOne();
        assertThat(post.at("/parameters/0/description").asString()).isEqualTo("Ours");
        assertThat(post.at("/responses/409/description").asString()).isEqualTo("Sold out");
    }
}

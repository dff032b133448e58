package io.lockonce.idempotent.internal.web;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.internal.boot.IdempotencyAutoConfiguration;
import io.lockonce.idempotent.internal.web.flux.IdempotencyWebFluxConfiguration;
import io.lockonce.support.SetupException;
import java.security.Principal;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ReactiveWebApplicationContextRunner;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.boot.web.context.reactive.AnnotationConfigReactiveWebApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.http.codec.multipart.FilePart;
import org.springframework.security.authentication.AnonymousAuthenticationToken;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.authority.AuthorityUtils;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.test.web.reactive.server.EntityExchangeResult;
import org.springframework.test.web.reactive.server.WebTestClient;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.config.EnableWebFlux;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebSession;
import reactor.core.publisher.Mono;

class WebFluxTest {

    private static final String[] SETTINGS = {"spring.application.name=shop", "lockonce.idempotent.store=local"};
    private static final AtomicInteger RUNS = new AtomicInteger();
    private static final CompletableFuture<String> SLOW = new CompletableFuture<>();

    @AutoClose
    private static final AnnotationConfigReactiveWebApplicationContext APP = start();

    private final WebTestClient client = WebTestClient.bindToApplicationContext(APP)
            .configureClient()
            .responseTimeout(Duration.ofSeconds(30))
            .build();
    private final String key = UUID.randomUUID().toString();

    record Payment(int number) {}

    @ImportAutoConfiguration({
        AopAutoConfiguration.class,
        IdempotencyAutoConfiguration.class,
        IdempotencyWebFluxConfiguration.class
    })
    static class Base {}

    @EnableWebFlux
    @RestController
    static class Api {

        @Bean
        static WebFilter users() {
            return (exchange, chain) -> {
                String user = exchange.getRequest().getHeaders().getFirst("X-User");
                if (user == null) {
                    return chain.filter(exchange);
                }
                Principal guest =
                        new AnonymousAuthenticationToken("key", "guest", AuthorityUtils.createAuthorityList("GUEST"));
                return switch (user) {
                    case "new-session" ->
                        exchange.getSession()
                                .doOnNext(WebSession::start)
                                .then(Mono.defer(() -> chain.filter(exchange)));
                    case "secured" ->
                        chain.filter(exchange)
                                .contextWrite(ReactiveSecurityContextHolder.withAuthentication(
                                        UsernamePasswordAuthenticationToken.authenticated("ann", null, List.of())));
                    default ->
                        chain.filter(exchange.mutate()
                                .principal(Mono.just(user.equals("guest") ? guest : () -> user))
                                .build());
                };
            };
        }

        @PostMapping("/pay/{shop}")
        @Idempotent(name = "pay")
        Mono<ResponseEntity<Payment>> pay(@RequestBody int status, WebSession session, Locale locale) {
            return Mono.just(ResponseEntity.status(status)
                    .header("X-Tag", "a")
                    .header("Set-Cookie", "cart=secret")
                    .body(new Payment(RUNS.incrementAndGet())));
        }

        @PostMapping("/slow")
        @Idempotent(name = "slow", waitTime = "0")
        Mono<String> slow() {
            RUNS.incrementAndGet();
            return Mono.fromFuture(SLOW);
        }
    }

    @RestController
    static class Plain {
        @PostMapping
        @Idempotent(name = "a", key = "'k'")
        void run() {}
    }

    @RestController
    static class Stage {
        @PostMapping
        @Idempotent(name = "a")
        CompletableFuture<String> run() {
            return new CompletableFuture<>();
        }
    }

    @RestController
    static class LateBody {
        @PostMapping
        @Idempotent(name = "a")
        Mono<String> run(@RequestBody Mono<String> body) {
            return body;
        }
    }

    @RestController
    static class Upload {
        @PostMapping
        @Idempotent(name = "a")
        Mono<Void> run(List<FilePart> files) {
            return Mono.empty();
        }
    }

    @RestController
    static class Raw {
        @PostMapping
        @Idempotent(name = "a")
        Mono<Void> run(ServerWebExchange exchange) {
            return Mono.empty();
        }
    }

    private static AnnotationConfigReactiveWebApplicationContext start() {
        AnnotationConfigReactiveWebApplicationContext context = new AnnotationConfigReactiveWebApplicationContext();
        TestPropertyValues.of(SETTINGS).applyTo(context);
        context.register(Api.class, Base.class);
        context.refresh();
        return context;
    }

    @BeforeEach
    void reset() {
        RUNS.set(0);
    }

    private WebTestClient.ResponseSpec post(String path, int body, String user, String... keys) {
        return client.post()
                .uri(path)
                .header("X-User", user)
                .header("Idempotency-Key", keys)
                .bodyValue(body)
                .exchange();
    }

    private static void assertProblem(WebTestClient.ResponseSpec response, int status) {
        response.expectStatus().isEqualTo(status).expectHeader().contentType(MediaType.APPLICATION_PROBLEM_JSON);
    }

    @Test
    void aReplayRepeatsStatusHeadersAndBodyForTheSameUser() {
        post("/pay/a?x=1&y=2", 201, "ann", key).expectHeader().doesNotExist("Idempotent-Replayed");

        for (String sameUser : List.of("ann", "secured")) {
            post("/pay/a?y=2&x=1", 201, sameUser, '"' + key + '"')
                    .expectStatus()
                    .isCreated()
                    .expectHeader()
                    .valueEquals("Idempotent-Replayed", "true")
                    .expectHeader()
                    .valueEquals("X-Tag", "a")
                    .expectHeader()
                    .doesNotExist("Set-Cookie")
                    .expectBody(Payment.class)
                    .isEqualTo(new Payment(1));
        }
        post("/pay/a?x=1&y=2", 201, "bob", key).expectBody(Payment.class).isEqualTo(new Payment(2));
    }

    @Test
    void errorsAreProblems() {
        post("/pay/a", 201, "ann", key).expectStatus().isCreated();

        assertProblem(post("/pay/a", 200, "ann", key), 422);
        assertProblem(post("/pay/b", 201, "ann", key), 422);
        assertProblem(post("/pay/a?x=1", 201, "ann", key), 422);
        assertProblem(post("/pay/a", 201, "ann"), 400);
        assertProblem(post("/pay/a", 201, "ann", "a", "b"), 400);
        assertProblem(post("/pay/a", 201, "guest", key), 403);
        assertThat(RUNS).hasValue(1);
    }

    @Test
    void aServerErrorIsNotReplayed() {
        post("/pay/a", 502, "ann", key).expectStatus().isEqualTo(502);

        post("/pay/a", 502, "ann", key).expectBody(Payment.class).isEqualTo(new Payment(2));
    }

    @Test
    void aSessionIsAUserOnceTheClientHasJoinedIt() {
        EntityExchangeResult<byte[]> refused = post("/pay/a", 201, "new-session", key)
                .expectStatus()
                .isForbidden()
                .expectBody()
                .returnResult();
        String session = refused.getResponseCookies().getFirst("SESSION").getValue();

        for (int i = 0; i < 2; i++) {
            client.post()
                    .uri("/pay/a")
                    .cookie("SESSION", session)
                    .header("Idempotency-Key", key)
                    .bodyValue(201)
                    .exchange()
                    .expectBody(Payment.class)
                    .isEqualTo(new Payment(1));
        }
    }

    @Test
    void aRequestThatIsStillRunningIs409() {
        CompletableFuture<WebTestClient.ResponseSpec> first =
                CompletableFuture.supplyAsync(() -> post("/slow", 0, "ann", key));
        Awaitility.await().until(() -> RUNS.get() == 1);

        assertProblem(post("/slow", 0, "ann", key).expectHeader().exists("Retry-After"), 409);
        SLOW.complete("done");
        first.join().expectBody(String.class).isEqualTo("done");
    }

    @ParameterizedTest
    @CsvSource({
        "Plain, event loop",
        "Stage, event loop",
        "LateBody, Mono<java.lang.String>",
        "Upload, FilePart",
        "Raw, ServerWebExchange"
    })
    void aHandlerThatCouldNotBeProtectedStopsStartUp(String handler, String phrase) throws Exception {
        new ReactiveWebApplicationContextRunner()
                .withPropertyValues(SETTINGS)
                .withUserConfiguration(Class.forName(getClass().getName() + "$" + handler), Base.class)
                .run(context -> assertThat(context.getStartupFailure())
                        .isInstanceOf(SetupException.class)
                        .hasMessageContaining(phrase));
    }
}

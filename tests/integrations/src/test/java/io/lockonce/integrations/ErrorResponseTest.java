package io.lockonce.integrations;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.spi.ILoggingEvent;
import io.lockonce.idempotent.IdempotencyException;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.lock.LockException;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.LockTimeoutException;
import io.lockonce.lock.spring.DistributedLock;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.autoconfigure.AutoConfigureOrder;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.reactive.function.server.RouterFunction;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerResponse;
import org.springframework.web.server.WebExceptionHandler;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;
import reactor.core.publisher.Mono;

/** What a client gets for a refusal, beside the application's own exception handlers. */
class ErrorResponseTest {

    @AutoClose
    private static final App MVC = start(Library.MVC, ServletHandlers.class, Direct.class);

    @AutoClose
    private static final App WEBFLUX = start(Library.WEBFLUX, ReactiveHandlers.class, NoContent.class);

    private static App start(Library stack, Class<?>... more) {
        Stream<Class<?>> common = Stream.of(
                Plain.class,
                CatchAll.class,
                CatchAllAdvice.class,
                Local.class,
                Envelope.class,
                OwnStatus.class,
                Naming.class,
                Rethrowing.class,
                Framed.class);
        return App.of(Stream.concat(common, Stream.of(more)).toArray(Class<?>[]::new))
                .with(stack, Library.LOCKS)
                .set("lockonce.lock.backend=local", "lockonce.lock.host=secret-host", "lockonce.idempotent.store=local")
                .set("spring.mvc.problemdetails.enabled=true")
                .start();
    }

    @RestController
    @RequestMapping({"/plain", "/resolved"})
    static class Plain extends RefusingApi {}

    @RestController
    @RequestMapping("/catch-all")
    static class CatchAll extends RefusingApi {}

    @RestControllerAdvice(assignableTypes = CatchAll.class)
    @Order(Ordered.HIGHEST_PRECEDENCE)
    static class CatchAllAdvice {
        @ExceptionHandler(Exception.class)
        ResponseEntity<Map<String, String>> any(Exception e) {
            return ResponseEntity.internalServerError().body(Map.of("msg", e.getMessage()));
        }
    }

    @RestController
    @RequestMapping("/local")
    static class Local extends RefusingApi {
        @ExceptionHandler
        @ResponseStatus(HttpStatus.INTERNAL_SERVER_ERROR)
        Map<String, String> any(Throwable e) {
            return Map.of("msg", e.getMessage());
        }
    }

    @RestController
    @RequestMapping("/envelope")
    static class Envelope extends RefusingApi {
        @ExceptionHandler
        Map<String, String> any(RuntimeException e) {
            return Map.of("msg", e.getMessage());
        }
    }

    @RestController
    @RequestMapping("/own-status")
    static class OwnStatus extends RefusingApi {
        @ExceptionHandler
        ResponseEntity<String> any(Exception e) {
            return ResponseEntity.badRequest().body("ours");
        }
    }

    @RestController
    @RequestMapping("/naming")
    static class Naming extends RefusingApi {
        @ExceptionHandler({LockException.class, IdempotencyException.class})
        ResponseEntity<Map<String, String>> refused(RuntimeException e) {
            return ResponseEntity.internalServerError()
                    .body(Map.of("text", e.getMessage() + "|" + e.getLocalizedMessage()));
        }
    }

    @RestController
    @RequestMapping("/rethrowing")
    static class Rethrowing extends RefusingApi {
        @ExceptionHandler
        String any(Exception e) throws Exception {
            throw e;
        }
    }

    @RestController
    @RequestMapping("/direct")
    static class Direct extends RefusingApi {
        @ExceptionHandler
        void any(Exception e, HttpServletResponse response) throws IOException {
            response.getWriter().write("ours");
            response.setStatus(500);
            response.getWriter().close();
        }
    }

    @RestController
    @RequestMapping("/framed")
    @ImportAutoConfiguration(FrameworkAdvice.class)
    static class Framed extends RefusingApi {}

    /** As the starter of a company's framework, which is registered after Lockonce's. */
    @AutoConfigureOrder(Ordered.LOWEST_PRECEDENCE)
    @RestControllerAdvice(assignableTypes = Framed.class)
    static class FrameworkAdvice {
        @ExceptionHandler
        Map<String, Integer> any(Exception e) {
            return Map.of("code", 500);
        }
    }

    /** WebFlux subscribes to these inside its adapter, since they have no result to write. */
    @RestController
    @RequestMapping("/no-content")
    static class NoContent {
        @PostMapping("/busy")
        @ResponseStatus(HttpStatus.NO_CONTENT)
        @DistributedLock(name = "secret-void", waitTime = "0")
        Mono<Void> busy() {
            return Mono.empty();
        }

        @PostMapping("/conflict")
        @ResponseStatus(HttpStatus.NO_CONTENT)
        @Idempotent(name = "void", key = "'secret'")
        Mono<Void> conflict(@RequestBody(required = false) String body) {
            return Mono.empty();
        }

        @ExceptionHandler
        ResponseEntity<Map<String, String>> any(Exception e) {
            return ResponseEntity.internalServerError().body(Map.of("msg", e.getMessage()));
        }
    }

    static class ServletHandlers {
        @Bean
        Filter delegating(@Qualifier("handlerExceptionResolver") HandlerExceptionResolver springs) {
            return (request, response, chain) -> {
                if (request instanceof HttpServletRequest http
                        && http.getRequestURI().startsWith("/elsewhere")) {
                    springs.resolveException(
                            http, (HttpServletResponse) response, null, new LockTimeoutException(RefusingApi.KEY));
                } else {
                    chain.doFilter(request, response);
                }
            };
        }

        @Bean
        HandlerExceptionResolver own() {
            return (request, response, handler, e) -> {
                if (!request.getRequestURI().startsWith("/resolved")) {
                    return null;
                }
                ModelAndView page =
                        new ModelAndView((model, same, out) -> out.getWriter().write("ours"));
                page.setStatus(HttpStatus.INTERNAL_SERVER_ERROR);
                return page;
            };
        }
    }

    static class ReactiveHandlers {
        @Bean
        RouterFunction<ServerResponse> functional() {
            return RouterFunctions.route()
                    .POST("/elsewhere/busy", request -> Mono.error(new LockTimeoutException(RefusingApi.KEY)))
                    .build();
        }

        @Bean
        @Order(-2)
        WebExceptionHandler own() {
            return (exchange, e) -> {
                if (!exchange.getRequest().getPath().value().startsWith("/resolved")) {
                    return Mono.error(e);
                }
                ServerHttpResponse response = exchange.getResponse();
                response.setStatusCode(HttpStatus.INTERNAL_SERVER_ERROR);
                return response.writeWith(
                        Mono.just(response.bufferFactory().wrap("ours".getBytes(StandardCharsets.UTF_8))));
            };
        }
    }

    private record Refusal(String cause, int status, boolean retry, String type) {}

    private static final List<Refusal> REFUSALS = List.of(
            new Refusal("busy", 409, true, "lock:busy"),
            new Refusal("lock-store", 503, true, "lock:store-unavailable"),
            new Refusal("conflict", 422, false, "idempotent:key-reused"),
            new Refusal("record-store", 503, true, "idempotent:store-unavailable"));

    static Stream<Arguments> routes() {
        return Stream.of(Library.MVC, Library.WEBFLUX)
                .flatMap(stack -> Stream.of("now", "later", "joined").map(when -> Arguments.of(stack, when)));
    }

    private static HttpResponse<String> post(Library stack, String path, String... headers) {
        return (stack == Library.MVC ? MVC : WEBFLUX).post(path, "", headers);
    }

    private static String assertAnswered(Library stack, String path, Refusal refusal) {
        HttpResponse<String> response = post(stack, path + "/" + refusal.cause(), "Accept-Language", "en");
        assertThat(response.statusCode()).as("%s", response).isEqualTo(refusal.status());
        assertThat(response.headers().allValues("Retry-After")).isEqualTo(refusal.retry() ? List.of("1") : List.of());
        assertThat(response.body()).doesNotContain("secret");
        return response.body();
    }

    @ParameterizedTest
    @MethodSource("routes")
    void aCatchAllKeepsItsBodyAndLockoncesStatusReplacesIts500(Library stack, String when) {
        for (Refusal refusal : REFUSALS) {
            assertThat(assertAnswered(stack, "/catch-all/" + when, refusal)).startsWith("{\"msg\":");
            assertThat(assertAnswered(stack, "/local/" + when, refusal)).startsWith("{\"msg\":");
            assertThat(assertAnswered(stack, "/resolved/" + when, refusal)).isEqualTo("ours");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MVC", "WEBFLUX"})
    void aRefusalInAFilterOrAFunctionalEndpointIsAnsweredToo(Library stack) {
        assertThat(assertAnswered(stack, "/elsewhere", REFUSALS.get(0))).contains("urn:lockonce:lock:busy");
    }

    @Test
    void aCatchAllIsCorrectedForAReactiveHandlerWithNoResult() {
        try (LockHandle held = WEBFLUX.bean(LockTemplate.class).acquire(LockRequest.of("secret-void"))) {
            assertThat(assertAnswered(Library.WEBFLUX, "/no-content", REFUSALS.get(0)))
                    .startsWith("{\"msg\":");
        }
        assertThat(WEBFLUX.post("/no-content/conflict", "first").statusCode()).isEqualTo(204);
        assertThat(assertAnswered(Library.WEBFLUX, "/no-content", REFUSALS.get(2)))
                .startsWith("{\"msg\":");
    }

    @Test
    void aCatchAllMayWriteToTheServletResponse() {
        assertThat(assertAnswered(Library.MVC, "/direct/now", REFUSALS.get(0))).isEqualTo("ours");
    }

    @ParameterizedTest
    @MethodSource("routes")
    void anAutoConfiguredAdviceAnswersEvenIfItIsRegisteredLast(Library stack, String when) {
        for (Refusal refusal : REFUSALS) {
            assertThat(post(stack, "/framed/" + when + "/" + refusal.cause()))
                    .returns(200, HttpResponse::statusCode)
                    .returns("{\"code\":500}", HttpResponse::body);
        }
    }

    @ParameterizedTest
    @MethodSource("routes")
    void aHandlerThatChoosesItsStatusOrNamesTheExceptionIsLeftAlone(Library stack, String when) {
        Map.of("/envelope/", 200, "/own-status/", 400, "/naming/", 500).forEach((path, status) -> {
            for (Refusal refusal : REFUSALS) {
                HttpResponse<String> response = post(stack, path + when + "/" + refusal.cause());
                assertThat(response.statusCode()).as("%s", response).isEqualTo(status);
                assertThat(response.headers().firstValue("Retry-After")).isEmpty();
            }
        });
    }

    @ParameterizedTest
    @MethodSource("routes")
    void withNoHandlerThatTakesItARefusalIsAProblemWithAType(Library stack, String when) {
        for (Refusal refusal : REFUSALS) {
            assertThat(assertAnswered(stack, "/plain/" + when, refusal))
                    .contains("\"type\":\"urn:lockonce:" + refusal.type() + "\"");
        }
        assertThat(assertAnswered(stack, "/rethrowing/" + when, REFUSALS.get(0)))
                .contains("urn:lockonce:lock:busy");
    }

    @ParameterizedTest
    @MethodSource("routes")
    void aStoresBrokenConnectionIsNotTakenForTheClients(Library stack, String when) {
        REFUSALS.forEach(refusal -> assertAnswered(stack, "/rethrowing/" + when, refusal));
    }

    @ParameterizedTest
    @EnumSource(names = {"MVC", "WEBFLUX"})
    void otherExceptionsAreLeftAloneEvenIfARefusalCausedThem(Library stack) {
        assertThat(post(stack, "/catch-all/now/other"))
                .returns(500, HttpResponse::statusCode)
                .returns("{\"msg\":\"unrelated\"}", HttpResponse::body);
        assertThat(post(stack, "/plain/now/other").statusCode()).isEqualTo(500);
        assertThat(post(stack, "/plain/translated/busy").statusCode()).isEqualTo(402);
        assertThat(post(stack, "/plain/translated/conflict").statusCode()).isEqualTo(402);
    }

    @ParameterizedTest
    @MethodSource("routes")
    void usersReadTheirOwnLanguageWhicheverHandlerAnswers(Library stack, String when) {
        for (String path : List.of("/plain/", "/envelope/", "/naming/")) {
            assertThat(post(stack, path + when + "/busy", "Accept-Language", "zh-CN")
                            .body())
                    .contains("请稍后再试");
            assertThat(post(stack, path + when + "/conflict", "Accept-Language", "fr")
                            .body())
                    .contains("different content");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MVC", "WEBFLUX"})
    void theDetailGoesToTheLogAndToAHandlerThatNamesTheException(Library stack) {
        List<ILoggingEvent> log = Logs.of(
                "io.lockonce.lock.spring.internal.web",
                () -> assertThat(post(stack, "/envelope/now/busy").body()).doesNotContain("secret"));
        assertThat(log).singleElement().asString().contains(RefusingApi.KEY, "secret-host");

        String[] texts = post(stack, "/naming/now/busy").body().split("\\|", -1);
        assertThat(texts[0]).contains(RefusingApi.KEY, "secret-host");
        assertThat(texts[1]).doesNotContain("secret");
    }
}

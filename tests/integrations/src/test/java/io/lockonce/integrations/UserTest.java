package io.lockonce.integrations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.CallerResolver;
import io.lockonce.idempotent.IdempotencyConflictException;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.KeyState;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestAttribute;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.WebFilter;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.handler.MappedInterceptor;
import reactor.core.publisher.Mono;

/** Nobody gets another user's result, unless the key is declared to be shared. */
class UserTest {

    /** The last one is a header that only the application knows to be a credential. */
    private static final List<String> CREDENTIALS =
            List.of("Authorization", "Cookie", "X-User-Id", "satoken", "X-Api-Key", "X-Badge");

    private static final ThreadLocal<Caller> CALLER = ThreadLocal.withInitial(() -> Caller.UNKNOWN);

    @AutoClose
    private static final App MVC = App.of(
                    Login.class, BlockingApi.class, Orders.class, ReactiveApi.class, ReactiveOrders.class)
            .with(Library.MVC)
            .start();

    @AutoClose
    private static final App WEBFLUX = App.of(ReactiveLogin.class, ReactiveApi.class, ReactiveOrders.class)
            .with(Library.WEBFLUX)
            .start();

    @AutoClose
    private static final App JOB = App.of(Orders.class).start();

    @AutoClose
    private static final App TENANTS = App.of(Tenants.class, Orders.class).start();

    private final String no = Runs.newKey();

    static class Login {
        @Bean
        static MappedInterceptor authentication() {
            return new MappedInterceptor(null, new HandlerInterceptor() {
                @Override
                public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler) {
                    request.setAttribute("member", member(request::getHeader));
                    return true;
                }
            });
        }
    }

    static class ReactiveLogin {
        @Bean
        static WebFilter authentication() {
            return (exchange, chain) -> {
                exchange.getAttributes()
                        .put("member", member(exchange.getRequest().getHeaders()::getFirst));
                return chain.filter(exchange);
            };
        }
    }

    static class Tenants {
        @Bean
        static CallerResolver callers() {
            return CALLER::get;
        }
    }

    static class Orders {
        @Idempotent(name = "orders.pay", key = "#no")
        String pay(String no) {
            return Runs.result(no);
        }

        @Idempotent(name = "orders.settle", key = "#no", shared = true)
        String settle(String no, int amount) {
            return Runs.result(no);
        }
    }

    static class ReactiveOrders {
        @Idempotent(name = "reactive-orders.pay", key = "#no", transactional = false)
        Mono<String> pay(String no) {
            return Mono.just(Runs.result(no));
        }
    }

    @RestController
    static class BlockingApi {
        @Autowired
        private Orders orders;

        @PostMapping("/handler/{no}")
        @Idempotent(name = "handler", key = "#no")
        String handler(@PathVariable String no) {
            return Runs.result(no);
        }

        @PostMapping("/bound/handler/{no}")
        @Idempotent(name = "bound-handler", key = "#no")
        String boundHandler(@PathVariable String no, @RequestAttribute String member) {
            return Runs.result(no);
        }

        @PostMapping("/service/{no}")
        String service(@PathVariable String no) {
            return orders.pay(no);
        }

        @PostMapping("/bound/service/{no}")
        String boundService(@PathVariable String no, @RequestAttribute String member) {
            return orders.pay(no);
        }

        @PostMapping("/future/{no}")
        @Idempotent(name = "future", key = "#no", transactional = false)
        CompletableFuture<String> future(@PathVariable String no) {
            return CompletableFuture.supplyAsync(() -> Runs.result(no));
        }

        @PostMapping("/bound/future/{no}")
        @Idempotent(name = "bound-future", key = "#no", transactional = false)
        CompletableFuture<String> boundFuture(@PathVariable String no, @RequestAttribute String member) {
            return CompletableFuture.supplyAsync(() -> Runs.result(no));
        }

        @PostMapping("/shared/{no}")
        @Idempotent(name = "shared", key = "#no", shared = true)
        String shared(@PathVariable String no) {
            return Runs.result(no);
        }
    }

    @RestController
    static class ReactiveApi {
        @Autowired
        private ReactiveOrders orders;

        @PostMapping("/mono-handler/{no}")
        @Idempotent(name = "mono", key = "#no", transactional = false)
        Mono<String> handler(@PathVariable String no) {
            return Mono.just(Runs.result(no));
        }

        @PostMapping("/bound/mono-handler/{no}")
        @Idempotent(name = "bound-mono", key = "#no", transactional = false)
        Mono<String> boundHandler(@PathVariable String no, @RequestAttribute String member) {
            return Mono.just(Runs.result(no));
        }

        @PostMapping("/mono-service/{no}")
        Mono<String> service(@PathVariable String no) {
            return orders.pay(no);
        }

        @PostMapping("/bound/mono-service/{no}")
        Mono<String> boundService(@PathVariable String no, @RequestAttribute String member) {
            return orders.pay(no);
        }
    }

    @RestController
    static class SharedWithoutKey {
        @PostMapping("/pay")
        @Idempotent(name = "pay", shared = true)
        String pay() {
            return "paid";
        }
    }

    @AfterEach
    void logOut() {
        SecurityContextHolder.clearContext();
        CALLER.remove();
    }

    static Stream<Arguments> routes() {
        return Stream.concat(
                Stream.of("handler", "service", "future", "mono-handler", "mono-service")
                        .map(route -> arguments(Library.MVC, route)),
                Stream.of("mono-handler", "mono-service").map(route -> arguments(Library.WEBFLUX, route)));
    }

    static Stream<Arguments> routesAndCredentials() {
        return routes().flatMap(route -> CREDENTIALS.stream()
                .filter(header -> !header.equals("X-Badge"))
                .map(header -> arguments(route.get()[0], route.get()[1], header)));
    }

    @ParameterizedTest
    @MethodSource("routesAndCredentials")
    void anotherCredentialIsAConflictWhereTheApplicationAuthenticates(Library web, String route, String header) {
        assertOnlyAnnReplays(web, "/" + route + "/" + no, header);
    }

    @ParameterizedTest
    @MethodSource("routes")
    void anotherValueOfABoundRequestAttributeIsAConflict(Library web, String route) {
        assertOnlyAnnReplays(web, "/bound/" + route + "/" + no, "X-Badge");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void offARequestsThreadSpringSecurityNamesTheUser(boolean webApplication) {
        Orders orders = (webApplication ? MVC : JOB).bean(Orders.class);
        logIn("ann");
        orders.pay(no);
        assertThat(orders.pay(no)).isEqualTo("run 1");

        logIn("bob");

        assertThatThrownBy(() -> orders.pay(no)).isInstanceOf(IdempotencyConflictException.class);
    }

    @Test
    void aSharedKeyRunsOnceForABuyerAndForACallbackWithNoTenant() {
        Orders orders = TENANTS.bean(Orders.class);
        CALLER.set(new Caller("acme", "ann"));
        orders.settle(no, 5);

        CALLER.remove();

        assertThat(orders.settle(no, 5)).isEqualTo("run 1");
        assertThatThrownBy(() -> orders.settle(no, 6)).isInstanceOf(IdempotencyConflictException.class);
    }

    @Test
    void theTemplateSharesAKeyAmongUsersAndTenants() {
        IdempotencyRequest request = IdempotencyRequest.ofKey("settle", no).shared(true);

        for (Caller caller :
                List.of(new Caller("acme", "ann"), new Caller("zenith", "bob"), new Caller("acme", "cy"))) {
            CALLER.set(caller);
            assertThat(TENANTS.template().execute(request, String.class, () -> Runs.result(no)))
                    .isEqualTo("run 1");
        }
        CALLER.remove();
        assertThat(TENANTS.template().lookUp(request)).isEqualTo(KeyState.COMPLETED);
    }

    @Test
    void credentialsAreComparedUnlessTheKeyIsShared() {
        MVC.post("/shared/" + no, "", "Authorization", "Bearer ann");

        assertThat(MVC.post("/shared/" + no, "", "X-Api-Key", "provider").body())
                .isEqualTo("run 1");
        assertOnlyAnnReplays(Library.MVC, "/handler/" + Runs.newKey(), "Authorization");
    }

    @Test
    void sharingAClientsKeyFailsStartUp() {
        assertThat(Causes.ofRefusal(App.of(SharedWithoutKey.class).with(Library.MVC)))
                .contains("shared", "key");
    }

    private static void assertOnlyAnnReplays(Library web, String path, String header) {
        App app = web == Library.MVC ? MVC : WEBFLUX;
        assertThat(app.post(path, "", header, "id=ann", "X-Request-Id", "1").body())
                .isEqualTo("run 1");
        assertThat(app.post(path, "", header, "id=ann", "X-Request-Id", "2").body())
                .isEqualTo("run 1");

        HttpResponse<String> other = app.post(path, "", header, "id=bob", "X-Request-Id", "3");

        assertThat(other.statusCode()).isEqualTo(422);
        assertThat(other.body()).doesNotContain("run 1");
    }

    private static String member(UnaryOperator<String> headers) {
        return CREDENTIALS.stream()
                .map(headers)
                .filter(Objects::nonNull)
                .findFirst()
                .orElseThrow();
    }

    private static void logIn(String user) {
        SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken(user, "", "USER"));
    }
}

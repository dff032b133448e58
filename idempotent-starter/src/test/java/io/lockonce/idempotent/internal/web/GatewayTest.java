package io.lockonce.idempotent.internal.web;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.CallerResolver;
import io.lockonce.idempotent.IdempotencyConflictException;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisServer;
import io.lockonce.test.server.Relay;
import jakarta.servlet.http.HttpServletRequest;
import java.net.http.HttpResponse;
import java.util.List;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/** An application on Redis, behind a gateway, with an error handler of its own. */
class GatewayTest {

    @AutoClose
    private static final RedisServer REDIS = RedisServer.start();

    @AutoClose
    private static final Relay RELAY = new Relay();

    @AutoClose
    private static final RunningShop SHOP = new RunningShop(
            List.of(Gateway.class),
            "lockonce.idempotent.store=redis",
            "lockonce.redis.url=redis://" + Loopback.HOST + ":" + RELAY.route(REDIS.port()));

    @RestControllerAdvice
    static class Gateway {
        @Bean
        CallerResolver callers(HttpServletRequest request) {
            return () -> new Caller(request.getHeader("X-Tenant"), request.getHeader("X-User"));
        }

        @ExceptionHandler
        ResponseEntity<String> conflict(IdempotencyConflictException e) {
            return ResponseEntity.badRequest().body("our own words");
        }
    }

    private static HttpResponse<String> post(String tenant, String user, String status) {
        return SHOP.send("/status", status, "X-Tenant", tenant, "X-User", user, "Idempotency-Key", "k");
    }

    @Test
    void theResolverScopesKeysAndTheApplicationsHandlerWins() {
        HttpResponse<String> first = post("acme", "ann", "201");

        HttpTest.assertReplay(first, post("acme", "ann", "201"), 201);
        assertThat(List.of(
                        first.body(),
                        post("acme", "bob", "201").body(),
                        post("zenith", "ann", "201").body()))
                .doesNotHaveDuplicates();
        assertThat(post("acme", "ann", "200").body()).isEqualTo("our own words");
    }

    @Test
    void aStoreThatIsDownIs503() {
        int runs = Shop.RUNS.get();
        RELAY.cut();

        HttpResponse<String> response = post("acme", "eve", "201");

        RELAY.heal();
        HttpTest.assertProblem(response, 503);
        assertThat(response.body()).doesNotContain(Loopback.HOST);
        assertThat(Shop.RUNS).hasValue(runs);
        Awaitility.await().until(() -> post("acme", "eve", "201").statusCode() == 201);
    }
}

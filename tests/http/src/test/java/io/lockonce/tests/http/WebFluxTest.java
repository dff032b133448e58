package io.lockonce.tests.http;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.server.RouterFunction;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerResponse;

class WebFluxTest extends HttpContract {

    @AutoClose
    private static final Server SERVER =
            Server.start(WebApplicationType.REACTIVE, Covered.class, Others.class, Carts.class, Exchanges.class);

    @Override
    Server server() {
        return SERVER;
    }

    @RestController
    static class Unguardable {

        @PostMapping("/api/blocking")
        void blocking() {}

        @Bean
        static RouterFunction<ServerResponse> routes() {
            return RouterFunctions.route()
                    .PATCH("/api/route", request -> ServerResponse.ok().build())
                    .build();
        }
    }

    @Test
    void whatCannotBeGuardedFailsStartUp() {
        assertThatThrownBy(() -> Server.start(WebApplicationType.REACTIVE, Others.class, Unguardable.class)
                        .close())
                .hasMessageContainingAll(
                        "blocking (from lockonce.idempotent.http.paths) is a WebFlux handler that is not reactive",
                        "PATCH /api/route, which cannot be guarded");
    }
}

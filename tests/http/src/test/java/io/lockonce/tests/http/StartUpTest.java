package io.lockonce.tests.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.idempotent.Idempotent;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Iterator;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.support.AopUtils;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.Async;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.HandlerExecutionChain;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.config.annotation.PathMatchConfigurer;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import org.springframework.web.servlet.function.RouterFunction;
import org.springframework.web.servlet.function.RouterFunctions;
import org.springframework.web.servlet.function.ServerResponse;
import org.springframework.web.servlet.mvc.method.RequestMappingInfo;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;

class StartUpTest {

    private final WebApplicationContextRunner runner = new WebApplicationContextRunner()
            .withUserConfiguration(Server.Base.class)
            .withPropertyValues("lockonce.idempotent.store=local", "springdoc.api-docs.enabled=false");

    @RestController
    static class Unguardable implements WebMvcConfigurer {

        @PostMapping("/api/final")
        final void fixed() {}

        @GetMapping("/read")
        final void read() {}

        @PostMapping("/api/events")
        SseEmitter events() {
            return new SseEmitter();
        }

        @PostMapping("/api/later")
        @Async
        void later() {}

        @PostMapping("/keyed")
        @Idempotent(name = "keyed", key = "#id", required = false)
        void keyed(String id) {}

        @Idempotent(name = "plain", required = false)
        void plain() {}

        @Bean
        static RouterFunction<ServerResponse> routes() {
            return RouterFunctions.route()
                    .path(
                            "/api",
                            api -> api.POST(
                                            "/route",
                                            request -> ServerResponse.ok().build())
                                    .GET("/get", request -> ServerResponse.ok().build()))
                    .build();
        }

        @Override
        public void configurePathMatch(PathMatchConfigurer paths) {
            paths.addPathPrefix("/api", Orders.class::equals);
        }
    }

    @RestController
    static final class Closed {

        @PostMapping("/api/closed")
        void closed() {}
    }

    @RestController
    static class Orders {

        @PostMapping("/orders")
        void order() {}
    }

    @RestController
    static class PrivateHelpers {

        @PostMapping("/api/helped")
        void helped() {}

        @ExceptionHandler
        @SuppressWarnings("UnusedMethod") // Spring calls it.
        private void onError(IllegalStateException unused) {}
    }

    @RestController
    static class Polling implements Runnable {

        @PostMapping("/api/poll")
        @Override
        public void run() {}
    }

    /** Has its mappings inside another, as Spring Data REST has. */
    static class Nested implements HandlerMapping, Iterable<HandlerMapping> {

        private final RequestMappingHandlerMapping inner = new RequestMappingHandlerMapping();

        Nested() throws NoSuchMethodException {
            inner.registerMapping(
                    RequestMappingInfo.paths("/api/{repository}").build(), this, Nested.class.getMethod("iterator"));
        }

        @Override
        public HandlerExecutionChain getHandler(HttpServletRequest request) throws Exception {
            return inner.getHandler(request);
        }

        @Override
        public Iterator<HandlerMapping> iterator() {
            return List.<HandlerMapping>of(inner).iterator();
        }
    }

    @Test
    void whatCannotBeGuardedFailsStartUp() {
        runner.withUserConfiguration(Unguardable.class, Closed.class, Orders.class, Nested.class)
                .withPropertyValues("lockonce.idempotent.http.paths=/api/**,/typo/**")
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessageContainingAll(
                                "fixed (from lockonce.idempotent.http.paths) would be ignored",
                                "events (from lockonce.idempotent.http.paths) returns",
                                "later (from lockonce.idempotent.http.paths) is @Async",
                                "Nested is not a @Controller",
                                "its method read is final",
                                "POST /api/route, which cannot be guarded",
                                "Closed is final",
                                "POST /api/orders, which cannot be guarded",
                                "/typo/**",
                                "has a key of its own",
                                "is not an HTTP handler",
                                "lockonce.idempotent.http.exclude")
                        .hasMessageNotContaining("/api/get"));
    }

    @Test
    void anExceptionHandlerThatWouldLoseItsFieldsFailsStartUp() {
        runner.withUserConfiguration(PrivateHelpers.class)
                .withPropertyValues("lockonce.idempotent.http.paths=/api/**")
                .run(context -> assertThat(context).getFailure().hasMessageContaining("onError is final or private"));
    }

    @Test
    void aControllerThatAJdkProxyWouldHideFailsStartUp() {
        WebApplicationContextRunner covering = runner.withUserConfiguration(Polling.class, Orders.class)
                .withPropertyValues("lockonce.idempotent.http.paths=/**");
        covering.withPropertyValues("spring.aop.proxy-target-class=false")
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessageContainingAll("Polling", "spring.aop.proxy-target-class=true"));
        covering.withPropertyValues("spring.aop.proxy-target-class=true")
                .run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void everyPathCanBeCoveredButTheExcluded() {
        runner.withUserConfiguration(Closed.class, Orders.class)
                .withPropertyValues("lockonce.idempotent.http.paths=/**", "lockonce.idempotent.http.exclude=/api/*")
                .run(context -> assertThat(AopUtils.isAopProxy(context.getBean(Orders.class)))
                        .isTrue());
    }

    @ParameterizedTest
    @ValueSource(strings = {"api/**", "/api**", "/orders/{id:[0-9]+}", "/api/** /v2/**", "/orders?draft"})
    void aMalformedPatternFailsStartUp(String pattern) {
        runner.withUserConfiguration(Orders.class)
                .withPropertyValues("lockonce.idempotent.http.paths=" + pattern)
                .run(context ->
                        assertThat(context).getFailure().hasStackTraceContaining("which is not a path pattern"));
    }

    @Test
    void withoutTheSettingNoControllerIsProxied() {
        runner.withUserConfiguration(Orders.class)
                .run(context -> assertThat(AopUtils.isAopProxy(context.getBean(Orders.class)))
                        .isFalse());
    }
}

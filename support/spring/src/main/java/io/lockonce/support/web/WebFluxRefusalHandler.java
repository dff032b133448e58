package io.lockonce.support.web;

import io.lockonce.support.web.Refusals.Refused;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.annotation.Reflective;
import org.springframework.context.ApplicationContext;
import org.springframework.core.MethodParameter;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.reactive.HandlerResultHandler;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebExceptionHandler;
import reactor.core.publisher.Mono;

/** Corrects the status of a refusal in WebFlux, and answers it if no handler of the application does. */
final class WebFluxRefusalHandler implements WebExceptionHandler, Ordered {

    /** An attribute of the exchange, which has the refusal that was prepared last. */
    private static final String REFUSED = WebFluxRefusalHandler.class.getName();

    private static final Method PROBLEM =
            Objects.requireNonNull(ReflectionUtils.findMethod(WebFluxRefusalHandler.class, "problem", Refused.class));

    private final ApplicationContext context;
    private final Refusals refusals;

    WebFluxRefusalHandler(ApplicationContext context) {
        this.context = context;
        refusals = new Refusals(context);
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    /** Returns what the application's handlers are to get. It may see one exception several times. */
    Throwable prepare(ServerWebExchange exchange, Throwable thrown, @Nullable Object handler) {
        Refused refused = refusedBy(exchange, thrown, handler);
        return refused == null ? thrown : refused.forHandlers();
    }

    @SuppressWarnings("ReferenceEquality") // An exception has no value.
    private @Nullable Refused refusedBy(ServerWebExchange exchange, Throwable thrown, @Nullable Object handler) {
        Refused known = exchange.getAttribute(REFUSED);
        if (known != null && known.forHandlers() == thrown) {
            return known;
        }
        Refused refused = refusals.prepare(
                thrown,
                handler,
                exchange.getRequest().getHeaders().getFirst(HttpHeaders.ACCEPT),
                () -> Objects.requireNonNullElse(exchange.getLocaleContext().getLocale(), Locale.getDefault()));
        if (refused != null) {
            exchange.getAttributes().put(REFUSED, refused);
            ServerHttpResponse response = exchange.getResponse();
            response.beforeCommit(() -> Mono.fromRunnable(() -> correct(response, refused)));
        }
        return refused;
    }

    private static void correct(ServerHttpResponse response, Refused refused) {
        HttpStatusCode status = Objects.requireNonNullElse(response.getStatusCode(), HttpStatus.OK);
        if ((status.isSameCodeAs(HttpStatus.INTERNAL_SERVER_ERROR) && !refused.named())
                || refused.wasDropped(status.value(), response.getHeaders().getContentType())) {
            Refusal refusal = refused.refusal();
            response.setStatusCode(HttpStatusCode.valueOf(refusal.status()));
            if (refusal.retry() && response.getHeaders().getFirst(HttpHeaders.RETRY_AFTER) == null) {
                response.getHeaders().set(HttpHeaders.RETRY_AFTER, Refusal.RETRY_SECONDS);
            }
        }
    }

    @Override
    public Mono<Void> handle(ServerWebExchange exchange, Throwable thrown) {
        Refused refused = exchange.getResponse().isCommitted() ? null : refusedBy(exchange, thrown, null);
        if (refused == null) {
            return Mono.error(thrown);
        }
        Mono<Void> answer = Mono.error(refused.forHandlers());
        for (WebExceptionHandler own : applicationsHandlers()) {
            answer = answer.onErrorResume(refused.forHandlers()::equals, same -> own.handle(exchange, same));
        }
        return answer.onErrorResume(refused.forHandlers()::equals, same -> writeProblem(exchange, refused));
    }

    /** Leaves out Spring's own, among which is Boot's error page. */
    private List<WebExceptionHandler> applicationsHandlers() {
        return context.getBeanProvider(WebExceptionHandler.class)
                .orderedStream()
                .filter(handler -> !(handler instanceof WebFluxRefusalHandler)
                        && !handler.getClass().getName().startsWith("org.springframework."))
                .toList();
    }

    private Mono<Void> writeProblem(ServerWebExchange exchange, Refused refused) {
        HandlerResult result = new HandlerResult(this, problem(refused), new MethodParameter(PROBLEM, -1));
        return context.getBeanProvider(HandlerResultHandler.class)
                .orderedStream()
                .filter(writer -> writer.supports(result))
                .findFirst()
                .map(writer -> writer.handleResult(exchange, result))
                .orElseGet(() -> Mono.error(refused.forHandlers()));
    }

    @Reflective
    ResponseEntity<ProblemDetail> problem(Refused refused) {
        return refused.refusal().problem(refused.exception());
    }
}

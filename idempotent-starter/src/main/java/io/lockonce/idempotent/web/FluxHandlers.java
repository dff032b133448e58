package io.lockonce.idempotent.web;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.advice.AsyncResult;
import io.lockonce.idempotent.advice.EntryPoint;
import io.lockonce.idempotent.advice.EntryPoints;
import io.lockonce.support.AdvisedMethod;
import java.lang.annotation.Annotation;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.filter.reactive.ServerWebExchangeContextFilter;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Recognises WebFlux handlers. */
final class FluxHandlers implements EntryPoints {

    @Override
    public Optional<EntryPoint> recognise(AdvisedMethod method, Class<? extends Annotation> annotation) {
        if (!Mapping.isHandler(method)) {
            return Optional.empty();
        }
        AsyncResult result = AsyncResult.of(method);
        if (result == null || !result.reactive()) {
            throw method.refuse(
                    annotation,
                    "is a WebFlux handler that is not reactive, so waiting for the store would block the event loop.",
                    annotation == Idempotent.class
                            ? "Return a Mono, or make it a suspending function."
                            : "Put the annotation on a service, and call that on Schedulers.boundedElastic().");
        }
        return Optional.of(new AsyncHandler(method, result, FluxHandlers::find));
    }

    private static @Nullable Incoming find(Function<Object, @Nullable Object> context) {
        if (!(context.apply(ServerWebExchangeContextFilter.EXCHANGE_CONTEXT_ATTRIBUTE)
                instanceof ServerWebExchange exchange)) {
            return null;
        }
        ServerHttpRequest request = exchange.getRequest();
        ServerHttpResponse response = exchange.getResponse();
        AtomicBoolean replayed = new AtomicBoolean();
        response.beforeCommit(() -> Mono.fromRunnable(() -> {
            if (replayed.get()) {
                response.getHeaders().set(Incoming.REPLAYED_HEADER, "true");
            }
        }));
        return new Incoming(
                exchange.getAttribute(HandlerMapping.BEST_MATCHING_HANDLER_ATTRIBUTE),
                // HttpHeaders' getters for a list have other signatures on Boot 3.5.
                request.getHeaders().headerSet().stream()
                        .filter(header -> header.getKey().equalsIgnoreCase(KeyHeader.KEY))
                        .flatMap(header -> header.getValue().stream())
                        .toList(),
                new Target(
                        request.getMethod().name(),
                        request.getPath().pathWithinApplication().value(),
                        request.getURI().getRawQuery()),
                replayed);
    }
}

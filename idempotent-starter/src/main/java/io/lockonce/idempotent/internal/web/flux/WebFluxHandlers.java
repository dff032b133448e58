package io.lockonce.idempotent.internal.web.flux;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.internal.advice.Arrival;
import io.lockonce.idempotent.internal.advice.AsyncResult;
import io.lockonce.idempotent.internal.advice.EntryPoint;
import io.lockonce.idempotent.internal.caller.Credentials;
import io.lockonce.idempotent.internal.caller.IdentityResolver;
import io.lockonce.idempotent.internal.web.AsyncHandler;
import io.lockonce.idempotent.internal.web.KeyHeader;
import io.lockonce.idempotent.internal.web.MappedHandler;
import io.lockonce.idempotent.internal.web.RequestCredentials;
import io.lockonce.idempotent.internal.web.RequestSnapshot;
import io.lockonce.idempotent.internal.web.RequestTarget;
import io.lockonce.support.advice.AdvisedMethod;
import java.lang.annotation.Annotation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpCookie;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.filter.reactive.ServerWebExchangeContextFilter;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Recognises WebFlux handlers. */
final class WebFluxHandlers implements EntryPoint.Finder, Credentials.Source {

    @Override
    public Optional<EntryPoint> recognise(AdvisedMethod method, Class<? extends Annotation> annotation) {
        if (!MappedHandler.isHandler(method)) {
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
        return Optional.of(new AsyncHandler(method, result, WebFluxHandlers::requestSnapshot));
    }

    @Override
    public @Nullable Credentials find(Function<Object, @Nullable Object> context) {
        if (!(context.apply(ServerWebExchangeContextFilter.EXCHANGE_CONTEXT_ATTRIBUTE)
                instanceof ServerWebExchange exchange)) {
            return null;
        }
        ServerHttpRequest request = exchange.getRequest();
        Map<String, List<String>> cookies = new HashMap<>();
        request.getCookies()
                .forEach((name, each) -> cookies.put(
                        name, each.stream().map(HttpCookie::getValue).toList()));
        // If the session is the user, its cookie and attributes add nothing.
        if (context.apply(Caller.class) instanceof Caller caller && caller.user() != null) {
            cookies.values()
                    .removeIf(values ->
                            values.stream().anyMatch(id -> caller.user().equals(IdentityResolver.SESSION_USER + id)));
        }
        return RequestCredentials.of(
                MappedHandler.asMap(request.getHeaders()),
                targetOf(request),
                cookies,
                exchange.getAttribute(HandlerMapping.BEST_MATCHING_HANDLER_ATTRIBUTE),
                name -> exchange.getAttribute(name),
                name -> null);
    }

    private static RequestTarget targetOf(ServerHttpRequest request) {
        return new RequestTarget(
                request.getMethod().name(),
                request.getPath().pathWithinApplication().value(),
                request.getURI().getRawQuery());
    }

    private static @Nullable RequestSnapshot requestSnapshot(Function<Object, @Nullable Object> context) {
        if (!(context.apply(ServerWebExchangeContextFilter.EXCHANGE_CONTEXT_ATTRIBUTE)
                instanceof ServerWebExchange exchange)) {
            return null;
        }
        ServerHttpRequest request = exchange.getRequest();
        ServerHttpResponse response = exchange.getResponse();
        AtomicBoolean replayed = new AtomicBoolean();
        response.beforeCommit(() -> Mono.fromRunnable(() -> {
            if (replayed.get()) {
                response.getHeaders().set(RequestSnapshot.REPLAYED_HEADER, "true");
            }
        }));
        // HttpHeaders' getters for a list have other signatures on Boot 3.5.
        List<String> keys = request.getHeaders().headerSet().stream()
                .filter(header -> header.getKey().equalsIgnoreCase(KeyHeader.KEY))
                .flatMap(header -> header.getValue().stream())
                .toList();
        RequestTarget target = targetOf(request);
        Object pattern = exchange.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE);
        return new RequestSnapshot(
                exchange.getAttribute(HandlerMapping.BEST_MATCHING_HANDLER_ATTRIBUTE),
                keys,
                new Arrival(target.method(), String.valueOf(pattern), target.path(), !keys.isEmpty()),
                target,
                replayed);
    }
}

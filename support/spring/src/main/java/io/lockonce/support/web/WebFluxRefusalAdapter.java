package io.lockonce.support.web;

import io.lockonce.support.advice.FailureListener;
import io.lockonce.support.boot.StarterUsage;
import java.util.Collection;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.AnnotationAwareOrderComparator;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.reactive.DispatchExceptionHandler;
import org.springframework.web.reactive.HandlerAdapter;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/** Stands in front of WebFlux's own adapter, only to see a refusal before an {@code @ExceptionHandler} gets it. */
final class WebFluxRefusalAdapter implements HandlerAdapter, DispatchExceptionHandler, Ordered {

    /** Reactor's context key for a subscriber's own {@code Hooks.onOperatorError}. */
    private static final String ERROR_HOOK = "reactor.onOperatorError.local";

    private final WebFluxRefusalHandler refusals;
    private final Collection<StarterUsage> starters;
    private final Supplier<List<HandlerAdapter>> others;

    WebFluxRefusalAdapter(ApplicationContext context, WebFluxRefusalHandler refusals) {
        this.refusals = refusals;
        starters = StarterUsage.all(context);
        others = SingletonSupplier.of(() ->
                BeanFactoryUtils.beansOfTypeIncludingAncestors(context, HandlerAdapter.class, true, false)
                        .values()
                        .stream()
                        .filter(adapter -> !(adapter instanceof WebFluxRefusalAdapter))
                        .sorted(AnnotationAwareOrderComparator.INSTANCE)
                        .toList());
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public boolean supports(Object handler) {
        return handler instanceof HandlerMethod && starters.stream().anyMatch(StarterUsage::isInUse);
    }

    @Override
    public Mono<HandlerResult> handle(ServerWebExchange exchange, Object handler) {
        for (HandlerAdapter adapter : others.get()) {
            if (adapter.supports(handler)) {
                return adapter.handle(exchange, handler)
                        .doOnNext(result -> watchResult(result, handler))
                        .contextWrite(context -> watchCall(context, exchange, handler));
            }
        }
        return Mono.error(new IllegalStateException("No HandlerAdapter: " + handler));
    }

    /** Sees the errors of functional endpoints, on their way to the application's global advice. */
    @Override
    public Mono<HandlerResult> handleError(ServerWebExchange exchange, Throwable thrown) {
        return Mono.error(refusals.prepare(exchange, thrown, null));
    }

    /** Sees what the handler's {@code Mono} fails with. */
    private void watchResult(HandlerResult result, Object handler) {
        DispatchExceptionHandler springs = result.getExceptionHandler();
        if (springs != null) {
            result.setExceptionHandler(
                    (exchange, thrown) -> springs.handleError(exchange, refusals.prepare(exchange, thrown, handler)));
        }
    }

    /**
     * Sees what the handler itself throws. WebFlux passes that to an {@code @ExceptionHandler} inside its adapter, and
     * Reactor's hook is the only code that runs in between.
     */
    private Context watchCall(Context context, ServerWebExchange exchange, Object handler) {
        BiFunction<Throwable, @Nullable Object, Throwable> hook = (thrown, value) ->
                refusals.prepare(exchange, Operators.onOperatorError(null, thrown, value, context), handler);
        FailureListener listener = thrown -> refusals.prepare(exchange, thrown, handler);
        return context.put(ERROR_HOOK, hook).put(FailureListener.class, listener);
    }
}

package io.lockonce.idempotent.internal.advice;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.AnnotationAdvisor;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.Assert;

/** Decides for each request whether a handler is guarded, where its header is optional or a setting covers it. */
final class RequestGate implements MethodInterceptor {

    private static final String ARRIVAL = Arrival.class.getName();

    private final EntryPoint entry;
    private final List<ThreadContext> contexts;
    private final @Nullable AsyncResult async;
    private final @Nullable ReactiveSupport reactive;
    private final boolean required;

    /** Returns the advice for a request with a key, or null if the request is not covered. */
    private final Function<Arrival, @Nullable MethodInterceptor> guards;

    private final UnguardedCall unguarded;

    private RequestGate(AdvisedMethod method, Idempotent declared) {
        IdempotencyInterceptor own = new IdempotencyInterceptor(method);
        entry = own.entry();
        if (!entry.takesRequests()) {
            throw method.refuse(
                    Idempotent.class, "has required = false, but is not an HTTP handler.", "Remove required = false.");
        }
        if (method.isAnnotated(Async.class.getName())) {
            throw method.refuse(
                    Idempotent.class,
                    "is @Async, so it would run on a thread that cannot see the request's key.",
                    "Move @Async to a service that the handler calls.");
        }
        contexts = method.beans().getBeanProvider(ThreadContext.class).stream().toList();
        async = AsyncResult.of(method);
        reactive = async != null && async.reactive() ? method.beans().getBean(ReactiveSupport.class) : null;
        required = declared.required();
        guards = method.isImplied() ? guardsByMapping(method) : request -> own;
        unguarded = new UnguardedCall(method);
    }

    /** Returns the advice for any method, or throws a {@code SetupException}. */
    static MethodInterceptor interceptorFor(AdvisedMethod method) {
        Idempotent declared = method.annotation(Idempotent.class).orElse(null);
        if (declared == null || !isNeeded(method, declared)) {
            return new IdempotencyInterceptor(method);
        }
        if (!declared.key().isEmpty()) {
            throw method.refuse(
                    Idempotent.class,
                    "has required = false, which is about the Idempotency-Key header, but it has a key of its own.",
                    "Remove required = false.");
        }
        return new RequestGate(method, declared);
    }

    /**
     * Returns the outermost advice for a method with {@code @Idempotent}, which notes the request. Further in, other
     * advice may have changed the thread. The request would then look like a call from other code, and run unguarded.
     */
    static MethodInterceptor probeFor(AdvisedMethod method, AnnotationAdvisor idempotency) {
        return isNeeded(method, method.annotation(Idempotent.class).orElseThrow())
                ? ((RequestGate) idempotency.interceptorFor(method.beanClass(), method.method()))::noteRequest
                : MethodInvocation::proceed;
    }

    private static boolean isNeeded(AdvisedMethod method, Idempotent declared) {
        return !declared.required() || method.isImplied();
    }

    private static Function<Arrival, @Nullable MethodInterceptor> guardsByMapping(AdvisedMethod method) {
        CoveredPaths paths = Objects.requireNonNull(CoveredPaths.of(method.beans()));
        Map<String, MethodInterceptor> operations = new HashMap<>();
        for (String name : new CoveredHandlers(paths, method.beans()).operations(method.beanClass(), method.method())) {
            operations.put(name, new IdempotencyInterceptor(method.with(Idempotent.class, paths.annotation(name))));
        }
        return request -> {
            if (!paths.covers(request)) {
                return null;
            }
            String name = CoveredPaths.operation(request.method(), request.pattern());
            MethodInterceptor guard = operations.get(name);
            Assert.state(
                    guard != null,
                    () -> method.describe(Idempotent.class) + " cannot guard " + name
                            + ", which is not among its mappings. Put @Idempotent on the handler.");
            return guard;
        };
    }

    private @Nullable Object noteRequest(MethodInvocation call) throws Throwable {
        Exchange exchange;
        if (async == null) {
            exchange = entry.open(call);
        } else {
            Map<Object, Object> context = new HashMap<>();
            contexts.forEach(each -> context.putAll(each.capture()));
            exchange = entry.openAsync(call, context::get);
        }
        ((ProxyMethodInvocation) call).setUserAttribute(ARRIVAL, exchange.arrival());
        return call.proceed();
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        ProxyMethodInvocation call = (ProxyMethodInvocation) invocation;
        Arrival request = (Arrival) call.getUserAttribute(ARRIVAL);
        if (request == null && reactive != null) {
            // In WebFlux, only the subscriber knows the request.
            return reactive.perSubscription(
                    call, context -> choose(entry.openAsync(call, context).arrival()));
        }
        return choose(request).invoke(call);
    }

    private MethodInterceptor choose(@Nullable Arrival request) {
        if (request == null) {
            // Other code has called the method, so any steps belong to the idempotent call that it is in.
            return unguarded;
        }
        MethodInterceptor guard = required || request.hasKey() ? guards.apply(request) : null;
        if (guard != null) {
            return guard;
        }
        return async == null ? unguarded::invokeWithSteps : unguarded;
    }
}

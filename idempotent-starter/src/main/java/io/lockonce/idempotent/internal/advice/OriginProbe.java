package io.lockonce.idempotent.internal.advice;

import io.lockonce.idempotent.CallerResolver;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.internal.engine.CallResult;
import io.lockonce.idempotent.thread.ReplayListener;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.Resubscription;
import io.lockonce.support.expression.MethodExpression;
import io.lockonce.support.transaction.TransactionTracker;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;

/**
 * Captures the caller, the key and the context on the thread that calls an asynchronous method. It runs before the
 * lock's advice, which may continue the call on another thread.
 */
public final class OriginProbe implements MethodInterceptor {

    private static final String ORIGIN = OriginProbe.class.getName();

    private final List<ThreadContext> contexts;
    private final Supplier<?> callers;

    private final @Nullable MethodExpression key;

    /** What was captured. If the resolver or the key expression threw, the exception is kept for later. */
    public record Origin(
            boolean inTransaction,
            Map<Object, Object> context,
            CallResult caller,
            Supplier<String> key,
            @Nullable ReplayListener listener) {}

    private OriginProbe(AdvisedMethod method, boolean reactive) {
        String source = method.annotation(Idempotent.class).orElseThrow().key();
        key = source.isEmpty() ? null : MethodExpression.forKey(method, Idempotent.class, "key", source);
        contexts = method.beans().getBeanProvider(ThreadContext.class).stream().toList();
        callers = reactive
                ? method.beans().getBean(ReactiveSupport.class).callersOf(method)
                : method.beans().getBean(CallerResolver.class)::resolve;
    }

    /** Returns the probe for a method, which does nothing unless it is asynchronous. */
    static MethodInterceptor of(AdvisedMethod method) {
        AsyncResult result = AsyncResult.of(method);
        return result == null ? MethodInvocation::proceed : new OriginProbe(method, result.reactive());
    }

    /** Returns what was captured for the call. */
    public static Origin originOf(ProxyMethodInvocation call) {
        return (Origin) Objects.requireNonNull(call.getUserAttribute(ORIGIN), "The call's origin is unknown");
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        Resubscription.reached(call);
        CallResult caller;
        try {
            caller = new CallResult(Objects.requireNonNull(callers.get(), "The caller resolver returned null"), null);
        } catch (RuntimeException e) {
            caller = new CallResult(null, e);
        }
        Map<Object, Object> context = new HashMap<>();
        contexts.forEach(each -> context.putAll(each.capture()));
        ReplayListener listener = ReplayListener.replace(null);
        try {
            ReplayListener.tell(listener, null);
            Origin origin = new Origin(TransactionTracker.inTransaction(), context, caller, keyOf(call), listener);
            ((ProxyMethodInvocation) call).setUserAttribute(ORIGIN, origin);
            return call.proceed();
        } finally {
            ReplayListener.replace(listener);
        }
    }

    /** Evaluated now, since a bean in the expression may read thread-local state. */
    private Supplier<String> keyOf(MethodInvocation call) {
        try {
            String text = key == null ? "" : key.text(call.getArguments());
            return () -> text;
        } catch (RuntimeException e) {
            return () -> {
                throw e;
            };
        }
    }
}

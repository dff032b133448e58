package io.lockonce.idempotent.advice;

import io.lockonce.idempotent.CallerResolver;
import io.lockonce.idempotent.engine.Ending;
import io.lockonce.idempotent.store.OpenTransaction;
import io.lockonce.support.AdvisedMethod;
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
 * Advice outside the lock's, which notes what the thread that calls an asynchronous method knows. The lock may go on
 * with the call on another thread.
 */
public final class OriginProbe implements MethodInterceptor {

    private static final String ORIGIN = OriginProbe.class.getName();

    private final List<ThreadContext> contexts;
    private final Supplier<?> callers;

    /** The caller is what the method's resolver returned or threw. */
    record Origin(boolean inTransaction, Map<Object, Object> context, Ending caller) {}

    private OriginProbe(AdvisedMethod method, boolean reactive) {
        contexts = method.beans().getBeanProvider(ThreadContext.class).stream().toList();
        callers = reactive ? ReactiveCallers.of(method) : method.beans().getBean(CallerResolver.class)::resolve;
    }

    /** Returns the probe for a method, which does nothing unless it is asynchronous. */
    public static MethodInterceptor of(AdvisedMethod method) {
        AsyncResult result = AsyncResult.of(method);
        return result == null ? MethodInvocation::proceed : new OriginProbe(method, result.reactive());
    }

    static Origin originOf(ProxyMethodInvocation call) {
        return (Origin) Objects.requireNonNull(call.getUserAttribute(ORIGIN), "The call's origin is unknown");
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        Ending caller;
        try {
            caller = new Ending(Objects.requireNonNull(callers.get(), "The caller resolver returned null"), null);
        } catch (RuntimeException e) {
            caller = new Ending(null, e);
        }
        Map<Object, Object> context = new HashMap<>();
        contexts.forEach(each -> context.putAll(each.capture()));
        ((ProxyMethodInvocation) call).setUserAttribute(ORIGIN, new Origin(OpenTransaction.exists(), context, caller));
        return call.proceed();
    }
}

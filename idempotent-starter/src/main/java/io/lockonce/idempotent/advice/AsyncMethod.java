package io.lockonce.idempotent.advice;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.engine.AsyncCall;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;

/**
 * What the advice for futures and the advice for {@code Mono} share.
 *
 * @param contexts gives a call's context for its step
 */
record AsyncMethod(
        String description,
        EntryPoint entry,
        RecordStep step,
        BiFunction<ProxyMethodInvocation, Exchange, Step.Context> contexts) {

    /** Reads the call's key and arguments now, and returns what makes it ready for a caller, which can block. */
    Function<Caller, AsyncCall> read(ProxyMethodInvocation call, Function<Object, @Nullable Object> context) {
        return step.read(contexts.apply(call, entry.openAsync(call, context)));
    }

    IllegalStateException inTransaction() {
        return new IllegalStateException(description + " is asynchronous and was called inside a transaction, which"
                + " could roll back after the call had been recorded as done. Call it outside the transaction.");
    }

    /**
     * Invokes the method. AspectJ advice further in looks for the invocation on the thread, which may have changed.
     */
    static @Nullable Object proceed(MethodInvocation call) throws Throwable {
        return ExposeInvocationInterceptor.INSTANCE.invoke(call);
    }
}

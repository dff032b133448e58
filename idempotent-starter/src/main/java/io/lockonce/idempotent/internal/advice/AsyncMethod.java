package io.lockonce.idempotent.internal.advice;

import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;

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

    /** Begins a call. {@code context} looks up entries of the subscriber context, or of a {@link ThreadContext}. */
    Step.Context open(ProxyMethodInvocation call, Function<Object, @Nullable Object> context) {
        return contexts.apply(call, entry.openAsync(call, context));
    }

    IllegalStateException inTransaction() {
        return new IllegalStateException(description + " is asynchronous and was called inside a transaction, which"
                + " could roll back after the call had been recorded as done. Call it outside the transaction.");
    }
}

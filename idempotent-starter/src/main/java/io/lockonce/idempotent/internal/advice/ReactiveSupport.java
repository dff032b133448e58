package io.lockonce.idempotent.internal.advice;

import io.lockonce.support.advice.AdvisedMethod;
import java.util.function.Function;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;

/** The bean that knows a {@code Mono}, as which advice also sees a suspending function. It needs Reactor. */
public interface ReactiveSupport {

    /** Returns the method's interceptor, or throws a {@code SetupException}. */
    MethodInterceptor interceptorFor(AdvisedMethod method, AsyncMethod shared);

    /** Returns what gives a {@code Mono<Caller>} for a call on this thread, or throws a {@code SetupException}. */
    Supplier<?> callersOf(AdvisedMethod method);

    /** Returns a {@code Mono} that makes the call for each subscriber, through advice that its context chooses. */
    Object perSubscription(
            ProxyMethodInvocation call, Function<Function<Object, @Nullable Object>, MethodInterceptor> choice);

    /** Returns the method's result, which now runs the action when it succeeds. */
    Object onSuccess(Object result, Runnable action);
}

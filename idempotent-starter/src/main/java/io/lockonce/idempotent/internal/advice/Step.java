package io.lockonce.idempotent.internal.advice;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentSubmit;
import io.lockonce.idempotent.IdempotentToken;
import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.idempotent.IdempotentVersion;
import io.lockonce.idempotent.internal.engine.Work;
import io.lockonce.support.advice.AdvisedMethod;
import java.lang.annotation.Annotation;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;

/** Carries out one annotation. A method with several annotations has several steps, one inside the other. */
public interface Step {

    /** The annotations that have a step, outermost first. */
    List<Class<? extends Annotation>> ANNOTATIONS = List.of(
            Idempotent.class,
            IdempotentToken.class,
            IdempotentSubmit.class,
            IdempotentVersion.class,
            IdempotentTransition.class);

    /** Runs, replays or skips {@code next}, which is the steps further in and then the method. */
    @Nullable
    Object run(Context call, boolean outermost, Work next) throws Throwable;

    /** A bean that makes the steps of annotations that keep no record. */
    interface Factory {

        /** Returns the annotation's step, if it knows the annotation. */
        Optional<Step> stepFor(AdvisedMethod method, Annotation annotation);
    }

    /** What the steps of one call share. If one step counts a result as a failure, all of them do. */
    record Context(
            ProxyMethodInvocation invocation,
            Exchange exchange,
            MethodProbe.Run method,
            Predicate<@Nullable Object> isFailure,
            AtomicBoolean replayed) {

        /** Returns the method's arguments. */
        public @Nullable Object[] arguments() {
            return invocation.getArguments();
        }

        /** Invokes the advice further in, and the method. */
        @Nullable
        Object proceed() throws Throwable {
            MethodProbe.watch(invocation, method);
            return invocation.proceed();
        }

        /** As {@link #proceed}, on any thread. AspectJ advice looks for the invocation on the thread. */
        @Nullable
        Object proceedHere() throws Throwable {
            MethodProbe.watch(invocation, method);
            return ExposeInvocationInterceptor.INSTANCE.invoke(invocation);
        }
    }
}

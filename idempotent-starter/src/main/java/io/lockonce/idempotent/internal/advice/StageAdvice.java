package io.lockonce.idempotent.internal.advice;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.internal.engine.CallObservation;
import io.lockonce.idempotent.internal.engine.CallResult;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;

/** Runs a method that returns a {@code CompletionStage}. */
record StageAdvice(AsyncMethod method) implements MethodInterceptor {

    @Override
    public Object invoke(MethodInvocation invocation) {
        CompletableFuture<@Nullable Object> result = new Unstoppable();
        ProxyMethodInvocation call = (ProxyMethodInvocation) invocation;
        OriginProbe.Origin origin = OriginProbe.originOf(call);
        CallObservation observed = method.observe(origin.context()::get);
        CompletableFuture<CallResult> ended;
        try {
            ended = observed.inScope(() -> start(call, origin));
        } catch (Throwable thrown) {
            ended = CompletableFuture.completedFuture(CallResult.stoppedBy(thrown));
        }
        ended.thenAccept(callResult -> {
            method.ended(origin, callResult);
            observed.end(callResult);
            if (callResult.thrown() == null) {
                result.complete(callResult.result());
            } else {
                result.completeExceptionally(callResult.thrown());
            }
        });
        return result;
    }

    private CompletableFuture<CallResult> start(ProxyMethodInvocation call, OriginProbe.Origin origin)
            throws Throwable {
        AsyncMethod.Opened opened = method.open(call, origin.context()::get);
        return opened.prepare()
                .apply((Caller) Objects.requireNonNull(origin.caller().get()))
                .runHere(() -> {
                    // A method that returns null has run all the same.
                    Object stage = opened.work().run();
                    return stage == null ? CompletableFuture.completedFuture(null) : (CompletionStage<?>) stage;
                });
    }

    /** Ignores {@code cancel}. Otherwise an enclosing lock would be released while the work still runs. */
    private static final class Unstoppable extends CompletableFuture<@Nullable Object> {

        @Override
        public boolean cancel(boolean mayInterruptIfRunning) {
            return isCancelled();
        }
    }
}

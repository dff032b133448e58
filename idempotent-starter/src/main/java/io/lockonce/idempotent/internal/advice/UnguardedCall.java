package io.lockonce.idempotent.internal.advice;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentCall;
import io.lockonce.idempotent.internal.engine.CallResult;
import io.lockonce.idempotent.internal.engine.RecordStoreRegistry;
import io.lockonce.idempotent.internal.transaction.TransactionAdviceEditor;
import io.lockonce.idempotent.internal.transaction.TransactionPlan;
import io.lockonce.idempotent.thread.CurrentCall;
import io.lockonce.support.advice.AdvisedMethod;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;

/** Runs a handler as if it had no {@code @Idempotent}. Its other annotations still apply. */
final class UnguardedCall implements MethodInterceptor {

    private final @Nullable MethodInterceptor others;
    private final Supplier<TransactionPlan> localSteps;

    UnguardedCall(AdvisedMethod method) {
        AdvisedMethod without = method.with(Idempotent.class, null);
        others = Step.ANNOTATIONS.stream()
                        .anyMatch(type -> without.annotation(type).isPresent())
                ? new IdempotencyInterceptor(without)
                : null;
        RecordStoreRegistry stores = method.beans().getBean(RecordStoreRegistry.class);
        localSteps = () -> stores.databases().impliedPlan(null);
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        if (others != null) {
            return others.invoke(call);
        }
        TransactionAdviceEditor.leaveAsDeclared((ProxyMethodInvocation) call);
        // AspectJ advice looks for the invocation on the thread, which a subscriber may have changed.
        return ExposeInvocationInterceptor.INSTANCE.invoke(call);
    }

    /** Runs a blocking handler for a request. It may have steps, which it needs for the requests that are guarded. */
    @Nullable
    Object invokeWithSteps(MethodInvocation call) throws Throwable {
        IdempotentCall steps = new UnrecordedSteps(localSteps);
        return CurrentCall.within(() -> steps, () -> resultOf(call)).get();
    }

    private CallResult resultOf(MethodInvocation call) {
        try {
            return new CallResult(invoke(call), null);
        } catch (Throwable thrown) {
            return new CallResult(null, thrown);
        }
    }
}

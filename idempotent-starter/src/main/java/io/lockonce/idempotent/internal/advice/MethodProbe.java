package io.lockonce.idempotent.internal.advice;

import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.transaction.TransactionTracker;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.transaction.NoTransactionException;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.AbstractTransactionStatus;

/**
 * The innermost advice, which sees what the method itself does. Advice between it and Lockonce's can answer in the
 * method's place, as a fallback does, and such an answer must not be recorded.
 *
 * <p>It also notices a method that marks its own transaction rollback-only and then returns normally. Outer advice
 * cannot tell that from a method that has caught an inner transaction's failure, which must end in an exception.
 */
final class MethodProbe implements MethodInterceptor {

    private static final String RUN = MethodProbe.class.getName();

    /** Null unless the method is reactive. */
    private final @Nullable ReactiveSupport reactive;

    MethodProbe(AdvisedMethod method) {
        AsyncResult async = AsyncResult.of(method);
        reactive = async != null && async.reactive() ? method.beans().getBean(ReactiveSupport.class) : null;
    }

    /** What the probe has seen of the method during one call. */
    static final class Run {

        private volatile boolean begun;
        private volatile boolean returned;
        private volatile boolean askedForRollback;
        /** Whether every annotation has let the call through, so that the result should be the method's. */
        private volatile boolean reached;

        private volatile @Nullable CompletableFuture<?> stage;

        boolean hasBegun() {
            return begun;
        }

        /** Tells whether the call's result comes from other advice, or from a method that has rolled back. */
        boolean isNotMethodsSuccess() {
            CompletableFuture<?> later = stage;
            boolean succeeded = later == null ? returned : later.isDone() && !later.isCompletedExceptionally();
            return askedForRollback || (reached && !succeeded);
        }
    }

    /**
     * Makes the probe report to this run. Clones of an invocation share its attributes, so call this just before
     * proceeding.
     */
    static void watch(ProxyMethodInvocation call, Run run) {
        run.reached = true;
        call.setUserAttribute(RUN, run);
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        if (!(((ProxyMethodInvocation) call).getUserAttribute(RUN) instanceof Run run)) {
            // The request runs unguarded.
            return call.proceed();
        }
        run.begun = true;
        run.returned = false;
        Object result = call.proceed();
        // A minimal stage is a CompletableFuture too, but one that cannot be asked whether it is done.
        if (result instanceof CompletableFuture<?> future && future.toCompletableFuture() == result) {
            run.stage = future;
        } else if (result instanceof CompletionStage<?> stage) {
            return stage.thenApply(value -> {
                run.returned = true;
                return value;
            });
        } else if (result != null && reactive != null) {
            return reactive.onSuccess(result, () -> run.returned = true);
        } else {
            run.askedForRollback = asksForRollback();
            run.returned = true;
        }
        return result;
    }

    private static boolean asksForRollback() {
        // Outside a transaction, Spring answers with an exception, which is slow.
        if (!TransactionTracker.inTransaction()) {
            return false;
        }
        try {
            return TransactionAspectSupport.currentTransactionStatus() instanceof AbstractTransactionStatus status
                    && status.isLocalRollbackOnly();
        } catch (NoTransactionException none) {
            return false;
        }
    }
}

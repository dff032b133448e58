package io.lockonce.idempotent.internal.advice;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.IdempotencyException;
import io.lockonce.idempotent.internal.engine.AsyncCall;
import io.lockonce.idempotent.internal.engine.CallObservation;
import io.lockonce.idempotent.internal.engine.CallResult;
import io.lockonce.idempotent.internal.transaction.CallTransaction;
import io.lockonce.idempotent.thread.ReplayListener;
import io.lockonce.support.transaction.TransactionTracker;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;

/**
 * What the advice for futures and the advice for {@code Mono} share.
 *
 * @param contexts gives a call's context for its step
 */
public record AsyncMethod(
        String description,
        EntryPoint entry,
        RecordStep step,
        RefusalTexts texts,
        BiFunction<ProxyMethodInvocation, Exchange, Step.Context> contexts) {

    /**
     * A call whose key and payload have been read.
     *
     * @param prepare prepares it, once its caller is known
     * @param work invokes the advice further in and the method, on any thread
     */
    public record Opened(Function<Caller, AsyncCall> prepare, CallTransaction.Body work) {}

    /** Begins to observe a call, whose parent observation may be in this context. */
    public CallObservation observe(Function<Object, @Nullable Object> context) {
        return step.observe(context);
    }

    /** Begins a call. {@code context} looks up entries of the subscriber context, or of a {@link ThreadContext}. */
    public Opened open(ProxyMethodInvocation call, Function<Object, @Nullable Object> context) {
        if (OriginProbe.originOf(call).inTransaction() || TransactionTracker.inTransaction()) {
            throw inTransaction();
        }
        Step.Context opened = contexts.apply(call, entry.openAsync(call, context));
        return new Opened(step.read(opened, context), opened::proceedHere);
    }

    /** Notes how a call has ended, just before its caller is told. */
    public void ended(OriginProbe.Origin origin, CallResult result) {
        if (result.thrown() instanceof IdempotencyException refusal) {
            texts.describe(refusal, !result.isFailure());
        }
        ReplayListener.tell(origin.listener(), result.thrown() == null ? result.isReplay() : null);
    }

    /** Returns the refusal of a call inside a transaction. */
    public IllegalStateException inTransaction() {
        return new IllegalStateException(description + " is asynchronous and was called inside a transaction, which"
                + " could roll back after the call had been recorded as done. Call it outside the transaction.");
    }
}

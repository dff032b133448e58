package io.lockonce.support.messaging;

import io.lockonce.support.advice.AsyncTypes;
import java.lang.reflect.Array;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;

/**
 * The rules for a message, on every broker. This advice is outside the lock, idempotency and the transaction.
 *
 * <pre>
 * outcome                        the message
 * done, a duplicate, or late     is acknowledged, after the commit
 * rejected by the listener       is given back as the listener asked, after the rollback
 * {@link FailureKind#TRANSIENT}                      waits with back-off, and uses up no delivery attempt
 * {@link FailureKind#EARLY}                          comes again behind the others, and in the end is a dead letter
 * {@link FailureKind#FAILED}                         goes to the application's error handling, unless that drops it
 * </pre>
 */
final class ListenerInterceptor implements MethodInterceptor {

    private final String description;
    private final boolean idempotent;
    private final boolean singleMessages;
    private final boolean async;
    private final Listener listener;
    private final Listeners listeners;

    /** How one message has ended. */
    private record Result(@Nullable Object value, boolean done) {}

    ListenerInterceptor(ListenerMethod method, Listener listener, Listeners listeners) {
        description = method.advised().describe(method.annotation());
        idempotent = method.idempotent();
        singleMessages = method.singleMessages();
        async = AsyncTypes.isAsync(method.advised());
        this.listener = listener;
        this.listeners = listeners;
    }

    Listener listener() {
        return listener;
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        if (Attempt.of(invocation) != null) {
            // Each starter has this advice, and the other's came first.
            return invocation.proceed();
        }
        ProxyMethodInvocation call = (ProxyMethodInvocation) invocation;
        Delivery delivery = listener.open(call);
        if (!singleMessages || !delivery.isBatch()) {
            return handle(() -> (ProxyMethodInvocation) call.invocableClone(), delivery, 0)
                    .value();
        }
        MessageBatch batch = new MessageBatch(call);
        int size = batch.size();
        if (size == 0) {
            delivery.skipEmptyBatch();
        }
        int done = 0;
        Object value = null;
        for (int i = 0; i < size && (done == i || delivery.continuesBatch()); i++) {
            int index = i;
            Result result = handle(() -> batch.only(index), delivery, index);
            if (done == i) {
                value = result.value();
                done += result.done() ? 1 : 0;
            }
        }
        return done == size ? value : delivery.failBatch(done, value);
    }

    /** A proxy cannot return null for a primitive type. */
    private static @Nullable Object nothingOf(Class<?> type) {
        return type.isPrimitive() && type != void.class ? Array.get(Array.newInstance(type, 1), 0) : null;
    }

    private Result handle(Supplier<ProxyMethodInvocation> calls, Delivery delivery, int index) throws Throwable {
        Retries retries = listeners.retries(description, delivery::isStopping);
        while (true) {
            ProxyMethodInvocation call = calls.get();
            Attempt attempt = new Attempt(delivery, index);
            attempt.attachTo(call);
            delivery.intercept(call.getArguments(), index, attempt);
            Object value = null;
            Exception failure = null;
            try {
                value = call.proceed();
            } catch (Exception e) {
                failure = e;
            }
            if (failure == null) {
                boolean rejected = attempt.isRejected(value);
                if (rejected || !attempt.hasFailed(idempotent)) {
                    attempt.finish();
                    return new Result(value, !rejected);
                }
            }
            if (!delivery.isFromContainer()) {
                if (failure != null) {
                    throw failure;
                }
                return new Result(value, false);
            }
            failure = failure != null ? failure : new ListenerFailedException(description);
            FailureKind kind = listeners.kindOf(failure);
            // Nothing tells when an asynchronous method begins.
            boolean mayBeChanged = async || attempt.hasBegun();
            if (kind == FailureKind.EARLY
                    && !delivery.hasSpoiltTransaction()
                    && delivery.postpone(index, mayBeChanged)) {
                return new Result(nothingOf(call.getMethod().getReturnType()), true);
            }
            if (delivery.hasSpoiltTransaction()
                    || !delivery.retriesInPlace(kind)
                    || (mayBeChanged && !delivery.restoreArguments(index))
                    || !retries.pauseAfter(kind, failure)) {
                return new Result(delivery.fail(index, kind, failure), false);
            }
        }
    }
}

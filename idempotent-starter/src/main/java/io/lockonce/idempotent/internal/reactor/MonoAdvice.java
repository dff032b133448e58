package io.lockonce.idempotent.internal.reactor;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.internal.advice.AsyncMethod;
import io.lockonce.idempotent.internal.advice.OriginProbe;
import io.lockonce.idempotent.internal.advice.ThreadContext;
import io.lockonce.idempotent.internal.engine.AsyncCall;
import io.lockonce.idempotent.internal.engine.CallObservation;
import io.lockonce.idempotent.internal.engine.CallResult;
import io.lockonce.support.advice.FailureListener;
import io.lockonce.support.advice.LockScope;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.transaction.NoTransactionException;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

/** Runs a method that returns a {@code Mono}, or a suspending function, which Spring shows to advice as one. */
record MonoAdvice(AsyncMethod method, List<ThreadContext> threadContexts) implements MethodInterceptor {

    private static final Logger log = LoggerFactory.getLogger(MonoAdvice.class);

    /** A key in the subscriber context. It is present inside the work of the call with this id. */
    private record Enclosing(String id) {}

    @Override
    public Object invoke(MethodInvocation invocation) {
        ProxyMethodInvocation pristine = (ProxyMethodInvocation) ((ProxyMethodInvocation) invocation).invocableClone();
        return Mono.create(sink -> new Subscription((ProxyMethodInvocation) pristine.invocableClone(), sink).start());
    }

    private static Mono<Boolean> inReactiveTransaction() {
        return TransactionSynchronizationManager.forCurrentTransaction()
                .map(TransactionSynchronizationManager::isActualTransactionActive)
                .onErrorReturn(NoTransactionException.class, false);
    }

    /** Fails once the future has a value. Cancelling leaves the future alone. */
    private static <T> Mono<T> failing(CompletableFuture<? extends Throwable> cause) {
        return Mono.fromFuture(cause, true).flatMap(Mono::error);
    }

    /** One subscription, which is one call. If the subscriber cancels, work that has begun goes on. */
    private final class Subscription {

        private final ProxyMethodInvocation call;
        private final MonoSink<Object> sink;
        private final OriginProbe.Origin origin;
        private final Context context;
        private final CallObservation observed;

        /** Why work that has not begun must not begin. */
        private final CompletableFuture<RuntimeException> stop = new CompletableFuture<>();

        /** Why work that has begun must be cancelled. */
        private final CompletableFuture<AsyncCall.Aborted> cut = new CompletableFuture<>();

        private volatile boolean begun;
        private volatile boolean cancelled;

        Subscription(ProxyMethodInvocation call, MonoSink<Object> sink) {
            this.call = call;
            this.sink = sink;
            origin = OriginProbe.originOf(call);
            Map<Object, Object> known = new HashMap<>(origin.context());
            threadContexts.forEach(each -> known.putAll(each.capture()));
            context = Context.of(known).putAll(sink.contextView());
            observed = method.observe(key -> context.getOrDefault(key, null));
        }

        void start() {
            try {
                subscribe();
            } catch (RuntimeException | Error e) {
                observed.end(CallResult.stoppedBy(e));
                throw e;
            }
        }

        private void subscribe() {
            AsyncMethod.Opened opened = method.open(call, key -> context.getOrDefault(key, null));
            Runnable letGo = keepLocks();
            sink.onCancel(() -> {
                cancelled = true;
                stop.complete(new CancellationException());
            });
            Mono.firstWithSignal(failing(stop), caller())
                    .publishOn(Schedulers.boundedElastic())
                    .flatMap(caller -> Mono.fromFuture(run(opened, caller), true))
                    .contextWrite(context)
                    .toFuture()
                    .whenComplete((callResult, thrown) -> {
                        try {
                            letGo.run();
                        } finally {
                            signal(thrown == null ? callResult : CallResult.stoppedBy(thrown));
                        }
                    });
        }

        private Runnable keepLocks() {
            LockScope locks = context.getOrDefault(LockScope.class, null);
            if (locks == null) {
                return () -> {};
            }
            // A future of this call's own, so that a long-held lock does not keep a callback for every call that has
            // ended.
            CompletableFuture<@Nullable RuntimeException> over = new CompletableFuture<>();
            over.acceptEither(locks.whenLost(), lost -> {
                if (lost != null) {
                    stop.complete(lost);
                    cut.complete(new AsyncCall.Aborted(lost));
                }
            });
            Runnable letGo = locks.keep();
            return () -> {
                over.complete(null);
                letGo.run();
            };
        }

        private Mono<Caller> caller() {
            CallResult resolved = origin.caller();
            Mono<?> caller = resolved.thrown() != null
                    ? Mono.error(resolved.thrown())
                    : (Mono<?>) Objects.requireNonNull(resolved.result());
            return inReactiveTransaction()
                    .flatMap(open -> open ? Mono.error(method.inTransaction()) : caller.cast(Caller.class))
                    .switchIfEmpty(Mono.error(() -> new IllegalStateException(
                            "The ReactiveCallerResolver gave no caller. Where there is nobody, give Caller.UNKNOWN.")));
        }

        private CompletableFuture<CallResult> run(AsyncMethod.Opened opened, Caller caller) {
            AsyncCall prepared;
            try {
                prepared = opened.prepare().apply(caller);
            } catch (RuntimeException | Error e) {
                // Reactor would not signal an Error, and the locks would be kept for ever.
                return CompletableFuture.failedFuture(e);
            }
            Enclosing key = new Enclosing(prepared.id());
            context.<AsyncCall>getOrEmpty(key).ifPresent(prepared::requireOutside);
            return prepared.runOn(
                    Schedulers.boundedElastic()::schedule,
                    stop,
                    () -> observed.inScope(() -> Mono.firstWithSignal(failing(cut), Mono.defer(() -> work(opened)))
                            .contextWrite(context.put(key, prepared).putAllMap(observed.context()))
                            .toFuture()));
        }

        private Mono<?> work(AsyncMethod.Opened opened) {
            begun = true;
            try {
                Object result = opened.work().run();
                return result instanceof Mono<?> work ? work : Mono.justOrEmpty(result);
            } catch (Throwable thrown) {
                return Mono.error(thrown);
            }
        }

        private void signal(CallResult callResult) {
            method.ended(origin, callResult);
            observed.end(callResult);
            Throwable thrown = callResult.thrown();
            if (thrown == null) {
                sink.success(callResult.result());
            } else if (!cancelled) {
                context.<FailureListener>getOrEmpty(FailureListener.class)
                        .ifPresent(listener -> listener.failed(thrown));
                sink.error(thrown);
            } else if (begun) {
                log.warn("{} failed after its subscriber had cancelled", method.description(), thrown);
            }
        }
    }
}

package io.lockonce.lock.spring.internal.reactor;

import io.lockonce.lock.LockRequest;
import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.lock.spring.internal.advice.LockedMethod;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.AsyncTypes;
import io.lockonce.support.advice.FailureListener;
import io.lockonce.support.advice.Resubscription;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.transaction.interceptor.TransactionAttributeSource;
import org.springframework.transaction.reactive.TransactionContextManager;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Runs a {@link DistributedLock} method once for each subscription, after acquiring the lock. It never blocks. */
final class ReactiveInterceptor implements MethodInterceptor {

    private final LockedMethod locked;
    private final boolean suspends;
    private final boolean transactional;

    /** Null for a suspend function that returns a plain value. */
    private final @Nullable ReactiveAdapter adapter;

    ReactiveInterceptor(LockedMethod locked) {
        this.locked = locked;
        AdvisedMethod method = locked.method();
        suspends = KotlinDetector.isSuspendingFunction(method.method());
        adapter = ReactiveAdapterRegistry.getSharedInstance()
                .getAdapter(method.returnType().toClass());
        if (suspends
                && adapter != null
                && !adapter.getReactiveType().getName().equals("kotlinx.coroutines.flow.Flow")) {
            throw method.refuse(
                    DistributedLock.class,
                    "would release its lock before the work that it returns has ended.",
                    "Await that work inside the function.");
        }
        transactional = method.beans().getBeanProvider(TransactionAttributeSource.class).stream()
                .anyMatch(source -> source.getTransactionAttribute(method.method(), method.beanClass()) != null);
    }

    /** Returns the advice that runs inside the method's transaction, where it can put a check before the commit. */
    static MethodInterceptor insideTransaction(AdvisedMethod method) {
        if (!AsyncTypes.isAsync(method)) {
            return MethodInvocation::proceed;
        }
        Consumer<ContextView> guard = context ->
                context.<ReactiveScope>getOrEmpty(ReactiveScope.class).ifPresent(ReactiveScope::guardCommit);
        return invocation -> {
            Object result = invocation.proceed();
            Mono<Void> first = Mono.deferContextual(context -> Mono.fromRunnable(() -> guard.accept(context)));
            if (result instanceof Mono<?> mono) {
                return first.then(mono);
            }
            return result instanceof Flux<?> flux ? first.thenMany(flux) : result;
        };
    }

    @Override
    public Object invoke(MethodInvocation invocation) {
        Resubscription.reached(invocation);
        Flux<Object> call = locking((ProxyMethodInvocation) invocation);
        Publisher<Object> result = adapter != null && adapter.isMultiValue() ? call : call.singleOrEmpty();
        return adapter == null || suspends ? result : adapter.fromPublisher(result);
    }

    private Flux<Object> locking(ProxyMethodInvocation invocation) {
        LockRequest request;
        try {
            // Evaluate the key before subscribing, because a bean in the expression may read a thread-local value.
            request = locked.request(invocation.getArguments());
        } catch (IllegalArgumentException e) {
            return Flux.error(e);
        }
        Flux<Object> call = Flux.deferContextual(context -> Flux.usingWhen(
                        Mono.fromSupplier(() -> new ReactiveScope(locked.locks(), request, context)),
                        scope -> scope.run(
                                // AspectJ advice looks for the invocation on the thread, which is no longer the
                                // caller's.
                                publisherOf(
                                        () -> ExposeInvocationInterceptor.INSTANCE.invoke(invocation.invocableClone()),
                                        false),
                                timeout -> publisherOf(() -> locked.handleTimeout(invocation, timeout), true)),
                        ReactiveScope::end,
                        (scope, failure) -> scope.endEarly(),
                        ReactiveScope::endEarly)
                .doOnError(failure -> context.<FailureListener>getOrEmpty(FailureListener.class)
                        .ifPresent(listener -> listener.failed(failure))));
        // Create the transaction context here, so that ReactiveScope can see the method's own transaction.
        return transactional
                ? call.contextWrite(TransactionContextManager.getOrCreateContext())
                        .contextWrite(TransactionContextManager.getOrCreateContextHolder())
                : call;
    }

    private Flux<Object> publisherOf(Call call, boolean mayBeSkipped) {
        return Flux.defer(() -> {
            try {
                Object result = call.make();
                if (mayBeSkipped && (result == null || result instanceof Optional<?>)) {
                    return Mono.justOrEmpty(result);
                }
                Objects.requireNonNull(result, "The method returned null, not a publisher.");
                return Flux.<Object>from(
                        result instanceof Publisher<?> publisher
                                ? publisher
                                : Objects.requireNonNull(adapter).toPublisher(result));
            } catch (Throwable failure) {
                return Flux.error(failure);
            }
        });
    }

    private interface Call {
        @Nullable
        Object make() throws Throwable;
    }
}

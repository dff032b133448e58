package io.lockonce.lock.spring.internal.advice;

import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.AsyncTypes;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.util.ClassUtils;

/** The kind of result that a locked method has, which decides when its lock is released. */
enum ResultKind {
    VALUE,
    STAGE,
    PUBLISHER,
    /** Spring hands the result of a Kotlin suspend function to interceptors as a publisher. */
    SUSPENDED;

    static ResultKind of(AdvisedMethod method) {
        Class<?> type = method.returnType().toClass();
        if (!AsyncTypes.isAsync(method)) {
            return VALUE;
        }
        boolean reactive = method.beans()
                        .getBeanProvider(LockedMethod.ReactiveSupport.class)
                        .getIfAvailable()
                != null;
        if (KotlinDetector.isSuspendingFunction(method.method())) {
            if (!reactive
                    || !ClassUtils.isPresent("kotlinx.coroutines.reactor.MonoKt", ResultKind.class.getClassLoader())) {
                throw method.refuse(
                        DistributedLock.class,
                        "is a suspend function, which Spring cannot advise without Reactor.",
                        "Add kotlinx-coroutines-reactor.");
            }
            return SUSPENDED;
        } else if (type == CompletionStage.class || type == CompletableFuture.class) {
            return STAGE;
        }
        ReactiveAdapter adapter =
                reactive ? ReactiveAdapterRegistry.getSharedInstance().getAdapter(type) : null;
        if (adapter != null
                && adapter.getDescriptor().isDeferred()
                && type.isAssignableFrom(adapter.getReactiveType())) {
            return PUBLISHER;
        }
        throw method.refuse(
                DistributedLock.class,
                "would release its lock too early, because the work goes on after the method has returned.",
                "Return a CompletableFuture, Mono or Flux, not wrapped in anything, or put the lock on the"
                        + " method that does the work.");
    }
}

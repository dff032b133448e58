package io.lockonce.idempotent.internal.advice;

import io.lockonce.idempotent.IdempotencyRequest.Strategy;
import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.internal.engine.OperationStore;
import io.lockonce.idempotent.internal.transaction.TransactionPlans;
import io.lockonce.support.SetupException;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.AsyncTypes;
import java.lang.annotation.Annotation;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.util.ClassUtils;

/** The start-up checks of asynchronous methods. */
final class AsyncRules {

    /** A meta-annotation of all of Spring's listener annotations. */
    private static final String LISTENER = "org.springframework.messaging.handler.annotation.MessageMapping";

    private AsyncRules() {}

    /** Returns the method's result if it is asynchronous, and null if not; or throws a {@link SetupException}. */
    static @Nullable AsyncResult resultOf(AdvisedMethod method, List<Annotation> present) {
        if (!AsyncTypes.isAsync(method)) {
            return null;
        }
        for (Annotation declared : present) {
            if (!(declared instanceof Idempotent)) {
                throw method.refuse(
                        declared.annotationType(),
                        "returns a future, a publisher or a stream of events, whose work goes on after its return.",
                        "Put the annotation on the synchronous method that does the work.");
            }
        }
        AsyncResult result = AsyncResult.of(method);
        if (result == null || AsyncResult.mentionsAsync(result.value(), Set.of())) {
            throw method.refuse(
                    Idempotent.class,
                    "returns a kind of future, publisher or stream of events whose outcome cannot be recorded.",
                    "Return a CompletionStage, a CompletableFuture or a Mono of a plain value, or the value itself.");
        }
        // Without this library, advice cannot see when the function ends.
        if (KotlinDetector.isSuspendingFunction(method.method())
                && !ClassUtils.isPresent(
                        "kotlinx.coroutines.reactor.MonoKt", method.beans().getBeanClassLoader())) {
            throw method.refuse(
                    Idempotent.class,
                    "is a suspending function, which Spring cannot advise on this class path.",
                    "Add org.jetbrains.kotlinx:kotlinx-coroutines-reactor.");
        }
        method.beans().getBean(TransactionPlans.class).requireNone(method);
        return result;
    }

    /** Throws a {@link SetupException} unless the store keeps the method's record under a lease, in one place. */
    static void requireLease(AdvisedMethod method, OperationStore store) {
        if (store.joinsTransactions(
                Strategy.KEY, method.annotation(Idempotent.class).orElseThrow().transactional(), false)) {
            throw method.refuse(
                    Idempotent.class,
                    "is asynchronous, so its record cannot be written in a JDBC transaction.",
                    "Set "
                            + (method.isImplied()
                                    ? HttpProperties.PREFIX + ".transactional=false"
                                    : "transactional = false")
                            + " to keep the record under a lease, which a crash can make run twice.");
        }
        if (store.isRouted()) {
            throw method.refuse(
                    Idempotent.class,
                    "is asynchronous, so its thread cannot tell a routing DataSource where its record belongs.",
                    "Set store = \"redis\" on the annotation.");
        }
    }

    static void requireNoListener(AdvisedMethod method, EntryPoint entry) {
        if (!entry.mayBeAsync() || method.methodAnnotations().isPresent(LISTENER)) {
            throw method.refuse(
                    Idempotent.class,
                    "is a message listener that returns a future or a publisher, so a message could be acknowledged"
                            + " before its work has ended.",
                    "Do the work before the listener returns.");
        }
    }
}

package io.lockonce.idempotent.internal.advice;

import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.Supertypes;
import java.lang.reflect.Method;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;

/**
 * The return type of an asynchronous method that completes with one value.
 *
 * @param reactive whether advice sees it as a {@code Mono}, rather than a {@code CompletionStage}
 * @param value the declared type of that value
 */
public record AsyncResult(boolean reactive, ResolvableType value) {

    private static final String MONO = "reactor.core.publisher.Mono";

    /** A type's bound can mention the type itself. */
    private static final int MAX_DEPTH = 4;

    /** Returns the method's result, or null if it is of any other kind. */
    public static @Nullable AsyncResult of(AdvisedMethod advised) {
        Method method = advised.method();
        if (KotlinDetector.isSuspendingFunction(method)) {
            ResolvableType value = ResolvableType.forMethodParameter(
                            method, method.getParameterCount() - 1, advised.beanClass())
                    .getGeneric();
            boolean unit = value.toClass().getName().equals("kotlin.Unit");
            return new AsyncResult(true, unit ? ResolvableType.forClass(Void.class) : value);
        }
        ResolvableType type = advised.returnType();
        Class<?> raw = type.toClass();
        boolean reactive = raw.getName().equals(MONO);
        return reactive || raw == CompletionStage.class || raw == CompletableFuture.class
                ? new AsyncResult(reactive, type.getGeneric())
                : null;
    }

    /** Tells whether the type or one of its type arguments is a future, a publisher, or one of the named types. */
    public static boolean mentionsAsync(ResolvableType type, Set<String> others) {
        return mentionsAsync(type, others, 0);
    }

    private static boolean mentionsAsync(ResolvableType type, Set<String> others, int depth) {
        Class<?> raw = type.toClass();
        return Future.class.isAssignableFrom(raw)
                || Callable.class.isAssignableFrom(raw)
                || ReactiveAdapterRegistry.getSharedInstance().getAdapter(raw) != null
                || Supertypes.isAnyOf(raw, others)
                || (depth < MAX_DEPTH
                        && Stream.of(type.getGenerics()).anyMatch(part -> mentionsAsync(part, others, depth + 1)));
    }
}

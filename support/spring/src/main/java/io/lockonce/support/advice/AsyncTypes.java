package io.lockonce.support.advice;

import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;

/** Recognises asynchronous results, whose work goes on after the method has returned. */
public final class AsyncTypes {

    private static final Set<String> NAMES = Set.of(
            "java.util.concurrent.Future",
            "java.util.concurrent.CompletionStage",
            "java.util.concurrent.Callable",
            "java.util.concurrent.Flow$Publisher",
            "org.reactivestreams.Publisher",
            "org.springframework.web.context.request.async.DeferredResult",
            "org.springframework.web.context.request.async.WebAsyncTask",
            "org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitter",
            "org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody");

    private AsyncTypes() {}

    /** Tells whether the method is declared to return such a result, alone or wrapped as in a response entity. */
    public static boolean isAsync(AdvisedMethod method) {
        ResolvableType type = method.returnType();
        return KotlinDetector.isSuspendingFunction(method.method())
                || isAsyncType(type.toClass())
                || Stream.of(type.getGenerics()).anyMatch(part -> isAsyncType(part.toClass()));
    }

    /** Tells whether a value is such a result, which a declared type of {@code Object} can hide. */
    public static boolean isAsyncValue(@Nullable Object result) {
        return result != null && isAsyncType(result.getClass());
    }

    /** Tells whether a value of this class stands for work that goes on later. */
    public static boolean isAsyncType(Class<?> type) {
        return Supertypes.isAnyOf(type, NAMES)
                || ReactiveAdapterRegistry.getSharedInstance().getAdapter(type) != null;
    }
}

package io.lockonce.idempotent.internal.advice;

import io.lockonce.idempotent.Idempotent;
import io.lockonce.idempotent.IdempotentSubmit;
import io.lockonce.idempotent.IdempotentToken;
import io.lockonce.idempotent.internal.engine.RecordStoreRegistry;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.check.SetupProblems;
import java.lang.annotation.Annotation;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.core.annotation.AnnotationAttributes;

/** Reads a method's annotations and checks their stores apart, so that a mistake in one does not hide the other. */
final class AnnotationReader {

    private AnnotationReader() {}

    static MethodInterceptor interceptorFor(AdvisedMethod method) {
        AtomicReference<MethodInterceptor> interceptor = new AtomicReference<>();
        SetupProblems problems = new SetupProblems();
        problems.attempt(() -> interceptor.set(RequestGate.interceptorFor(method)));
        Stream.of(Idempotent.class, IdempotentToken.class, IdempotentSubmit.class)
                .forEach(type -> problems.attempt(
                        () -> method.annotation(type).ifPresent(declared -> openStore(method, declared))));
        problems.attempt(() -> stores(method).requireName());
        problems.throwIfAny();
        return Objects.requireNonNull(interceptor.get());
    }

    private static void openStore(AdvisedMethod method, Annotation declared) {
        AnnotationAttributes attributes = RecordAnnotation.of(declared).common();
        try {
            String store = method.resolve(attributes.getString("store"));
            stores(method).declare(method.resolveName(attributes.getString("name")), store.isEmpty() ? null : store);
        } catch (IllegalArgumentException wrongAttribute) {
            // The interceptor reports it, with the method's name.
        }
    }

    private static RecordStoreRegistry stores(AdvisedMethod method) {
        return method.beans().getBean(RecordStoreRegistry.class);
    }
}

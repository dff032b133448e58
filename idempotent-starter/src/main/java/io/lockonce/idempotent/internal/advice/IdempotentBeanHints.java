package io.lockonce.idempotent.internal.advice;

import io.lockonce.idempotent.internal.result.graph.GraphCodecs;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.ImpliedAnnotations;
import io.lockonce.support.advice.Supertypes;
import io.lockonce.support.aot.AnnotatedBeanHints;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.ResolvableType;

/** Keeps in a native image the fields that payloads are compared by, and what storing a result needs. */
final class IdempotentBeanHints extends AnnotatedBeanHints {

    private final BindingReflectionHintsRegistrar json = new BindingReflectionHintsRegistrar();

    IdempotentBeanHints() {
        super(Step.ANNOTATIONS);
    }

    @Override
    protected ImpliedAnnotations implied(ConfigurableListableBeanFactory beans) {
        return CoveredPaths.annotations(beans);
    }

    @Override
    protected void register(AdvisedMethod method, Set<ResolvableType> values, ReflectionHints hints) {
        if (method.isImplied()) {
            json.registerReflectionHints(hints, HttpProperties.class);
        }
        List<ResolvableType> payload = new ArrayList<>(values);
        for (int i = 0; i < method.method().getParameterCount(); i++) {
            payload.add(ResolvableType.forMethodParameter(method.method(), i, method.beanClass()));
        }
        for (Class<?> type : GraphCodecs.classesReachableFrom(payload)) {
            registerFields(type, hints);
            if (Supertypes.of(type).contains("com.google.protobuf.MessageLite")) {
                hints.registerType(type, MemberCategory.INVOKE_PUBLIC_METHODS);
            }
        }

        AsyncResult async = AsyncResult.of(method);
        ResolvableType result = async == null ? method.returnType() : async.value();
        for (Class<?> type : GraphCodecs.classesReachableFrom(List.of(result))) {
            registerFields(type, hints);
            hints.registerType(type, MemberCategory.INVOKE_PUBLIC_METHODS);
            json.registerReflectionHints(hints, type);
        }
    }

    private static void registerFields(Class<?> type, ReflectionHints hints) {
        // A class that shows no constructor is taken for one that the image hides.
        hints.registerType(type, MemberCategory.INVOKE_DECLARED_CONSTRUCTORS);
        Stream.of(type.getDeclaredFields())
                .filter(field -> !Modifier.isStatic(field.getModifiers()) && !field.isSynthetic())
                .forEach(hints::registerField);
    }
}

package io.lockonce.idempotent.internal.boot;

import io.lockonce.idempotent.internal.advice.AsyncResult;
import io.lockonce.idempotent.internal.advice.IdempotencyInterceptor;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.Supertypes;
import io.lockonce.support.aot.AnnotatedBeanHints;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.core.ResolvableType;

/** Keeps in a native image the fields that payloads are compared by, and what storing a result needs. */
final class IdempotentBeanHints extends AnnotatedBeanHints {

    private final BindingReflectionHintsRegistrar json = new BindingReflectionHintsRegistrar();

    IdempotentBeanHints() {
        super(IdempotencyInterceptor.ANNOTATIONS);
    }

    @Override
    protected void register(AdvisedMethod method, Set<ResolvableType> values, ReflectionHints hints) {
        Set<Class<?>> payload = new HashSet<>();
        for (int i = 0; i < method.method().getParameterCount(); i++) {
            collect(ResolvableType.forMethodParameter(method.method(), i, method.beanClass()), payload);
        }
        values.forEach(value -> collect(value, payload));
        for (Class<?> type : data(payload)) {
            registerFields(type, hints);
            if (Supertypes.of(type).contains("com.google.protobuf.MessageLite")) {
                hints.registerType(type, MemberCategory.INVOKE_PUBLIC_METHODS);
            }
        }

        AsyncResult async = AsyncResult.of(method);
        Set<Class<?>> result = new HashSet<>();
        collect(async == null ? method.returnType() : async.value(), result);
        for (Class<?> type : data(result)) {
            registerFields(type, hints);
            hints.registerType(type, MemberCategory.INVOKE_PUBLIC_METHODS);
            json.registerReflectionHints(hints, type);
        }
    }

    /** Adds every class that the declarations allow a value of this type to be or to hold. */
    private static void collect(ResolvableType type, Set<Class<?>> found) {
        collect(type, found, new HashSet<>());
    }

    private static void collect(ResolvableType type, Set<Class<?>> found, Set<Type> enclosing) {
        // A bound can mention itself, as in "T extends Comparable<T>".
        if (enclosing.add(type.getType())) {
            Stream.of(type.getGenerics()).forEach(argument -> collect(argument, found, enclosing));
            enclosing.remove(type.getType());
        }
        Class<?> raw = type.toClass();
        if (raw.isArray()) {
            collect(type.getComponentType(), found, enclosing);
        } else if (found.add(raw) && !isJdk(raw)) {
            fieldsOf(raw).forEach(field -> collect(ResolvableType.forField(field, type), found));
            if (raw.getSuperclass() != null) {
                collect(type.getSuperType(), found);
            }
            if (raw.isSealed()) {
                Stream.of(raw.getPermittedSubclasses()).forEach(each -> collect(ResolvableType.forClass(each), found));
            }
        }
    }

    private static void registerFields(Class<?> type, ReflectionHints hints) {
        // A class that shows no constructor is taken for one that the image hides.
        hints.registerType(type, MemberCategory.INVOKE_DECLARED_CONSTRUCTORS);
        fieldsOf(type).forEach(hints::registerField);
    }

    private static Stream<Field> fieldsOf(Class<?> type) {
        return Stream.of(type.getDeclaredFields())
                .filter(field -> !Modifier.isStatic(field.getModifiers()) && !field.isSynthetic());
    }

    private static List<Class<?>> data(Set<Class<?>> types) {
        return types.stream().filter(type -> !isJdk(type)).toList();
    }

    private static boolean isJdk(Class<?> type) {
        return type.getClassLoader() == null || type.getClassLoader() == ClassLoader.getPlatformClassLoader();
    }
}

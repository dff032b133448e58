package io.lockonce.idempotent.internal.result;

import io.lockonce.idempotent.internal.result.graph.UnstorableResultException;
import io.lockonce.idempotent.internal.store.TextFields;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Stores an exception that {@code recordFor} lists: its class, its message and its own fields, each as a result would
 * be. Its cause and stack trace are not kept. A class is loaded only if it is a listed one or a subclass.
 *
 * @param formats gives the format of a field's type, for the exception's class
 */
record ThrownFormat(List<Class<? extends Throwable>> listed, BiFunction<ResolvableType, Class<?>, ValueFormat> formats)
        implements ResultFormat {

    /** Throws an {@link IllegalArgumentException} if no exception of this class could be replayed. */
    void check(Class<?> type) {
        fieldsOf(type).forEach((name, field) -> {
            UnstorableResultException refusal = formatOf(field, type).refusal();
            if (refusal != null) {
                throw new IllegalArgumentException("recordFor lists " + type.getName() + ", whose field "
                        + field.getName() + " cannot be replayed: it " + refusal.problem() + ". " + refusal.cure());
            }
        });
    }

    @Override
    public StoredResult write(@Nullable Object result) throws Exception {
        Throwable thrown = (Throwable) Objects.requireNonNull(result);
        Class<?> type = thrown.getClass();
        List<@Nullable String> parts = new ArrayList<>(Arrays.asList(type.getName(), plainMessage(thrown)));
        for (Map.Entry<String, Field> each : fieldsOf(type).entrySet()) {
            Field field = each.getValue();
            parts.add(each.getKey());
            parts.add(formatOf(field, type).write(field.get(thrown)).text());
        }
        StoredResult stored = StoredResult.of(StoredResult.Kind.THROWN, TextFields.join(parts));
        Assert.state(
                Objects.equals(read(stored).getMessage(), thrown.getMessage()),
                () -> "The message of " + type.getName() + " depends on more than its fields, such as its cause");
        return stored;
    }

    @Override
    public Throwable read(StoredResult stored) throws Exception {
        List<@Nullable String> parts = TextFields.split(stored.body());
        Class<?> type = load(Objects.requireNonNull(parts.get(0)));
        Throwable thrown = (Throwable) withOnlyAMessage(type).newInstance(parts.get(1));
        Map<String, Field> fields = fieldsOf(type);
        for (int i = 2; i < parts.size(); i += 2) {
            Field field = fields.get(parts.get(i));
            if (field != null) {
                StoredResult value = StoredResult.parse(Objects.requireNonNull(parts.get(i + 1)));
                field.set(thrown, formatOf(field, type).read(value));
            }
        }
        return thrown;
    }

    private ValueFormat formatOf(Field field, Class<?> type) {
        return formats.apply(ResolvableType.forField(field, type), type);
    }

    private Class<?> load(String name) throws ClassNotFoundException {
        // A listed class of the JDK or of a library can have subclasses that its own loader does not see.
        for (Class<?> parent : listed) {
            for (ClassLoader loader : Arrays.asList(parent.getClassLoader(), ClassUtils.getDefaultClassLoader())) {
                if (ClassUtils.isPresent(name, loader) && parent.isAssignableFrom(ClassUtils.forName(name, loader))) {
                    return ClassUtils.forName(name, loader);
                }
            }
        }
        throw new ClassNotFoundException(name + " is not listed in recordFor");
    }

    private static Map<String, Field> fieldsOf(Class<?> type) {
        Map<String, Field> fields = new LinkedHashMap<>();
        for (Class<?> each = type; each != Throwable.class; each = each.getSuperclass()) {
            for (Field field : each.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers())) {
                    Assert.isTrue(
                            field.trySetAccessible(),
                            () -> "recordFor covers " + type.getName() + ", whose fields cannot be read. Throw an"
                                    + " exception of your own in its place.");
                    fields.put(each.getSimpleName() + "." + field.getName(), field);
                }
            }
        }
        return fields;
    }

    /** Returns the message that the exception was created with, which its own {@code getMessage} may build on. */
    private static @Nullable String plainMessage(Throwable thrown) throws ReflectiveOperationException {
        Class<?> topmost = null;
        for (Class<?> each = thrown.getClass(); isOpen(each); each = each.getSuperclass()) {
            topmost = each;
        }
        if (topmost == null) {
            return thrown.getMessage();
        }
        var inherited = MethodHandles.privateLookupIn(topmost, MethodHandles.lookup())
                .findSpecial(topmost.getSuperclass(), "getMessage", MethodType.methodType(String.class), topmost);
        try {
            return (String) inherited.invoke(thrown);
        } catch (Throwable e) {
            throw new ReflectiveOperationException(e);
        }
    }

    private static boolean isOpen(Class<?> type) {
        return type.getModule().isOpen(type.getPackageName(), ThrownFormat.class.getModule());
    }

    /** Returns what creates the type by running only {@code Throwable(String)}, the one way to set a message. */
    private static Constructor<?> withOnlyAMessage(Class<?> type) throws ReflectiveOperationException {
        // By name, because javac warns of this class, though the JDK exports it for such libraries.
        Class<?> factory = Class.forName("sun.reflect.ReflectionFactory");
        Constructor<?> constructor =
                (Constructor<?>) factory.getMethod("newConstructorForSerialization", Class.class, Constructor.class)
                        .invoke(
                                factory.getMethod("getReflectionFactory").invoke(null),
                                type,
                                Throwable.class.getConstructor(String.class));
        ReflectionUtils.makeAccessible(constructor);
        return constructor;
    }
}

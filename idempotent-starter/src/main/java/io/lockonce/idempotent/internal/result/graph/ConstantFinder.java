package io.lockonce.idempotent.internal.result.graph;

import io.lockonce.internal.Keys;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.util.ReflectionUtils;

/**
 * Finds the values that a {@code static final} field holds. Code compares those by identity, so a copy would not do.
 */
final class ConstantFinder {

    private static final Logger log = LoggerFactory.getLogger(ConstantFinder.class);

    private final List<Class<?>> nearOperation;
    private final AllowedClasses allowed;
    private final Map<Shape, List<ConstantShape>> byShape = new ConcurrentHashMap<>();
    private final Map<String, ConstantShape> opaque = new ConcurrentHashMap<>();

    ConstantFinder(Class<?> owner, DeclaredType declared, AllowedClasses allowed) {
        this.allowed = allowed;
        nearOperation = Stream.concat(Stream.of(owner.isHidden() ? owner.getNestHost() : owner), declared.classes())
                .flatMap(ConstantFinder::withSupertypes)
                .toList();
    }

    /** Returns the constant's shape if the value is a constant, or else {@code plain}. */
    Shape shapeOf(Object value, Shape plain) throws IllegalAccessException {
        if (plain instanceof RefusedShape) {
            for (Field field : opaqueFields().toList()) {
                if (field.getType().isInstance(value) && field.get(null) == value) {
                    return opaqueShape(field);
                }
            }
        } else if (plain.hasIdentity()) {
            for (ConstantShape constant : constantsOf(plain)) {
                if (constant.value == value) {
                    return constant;
                }
            }
        }
        return plain;
    }

    /** Looks only where {@link #shapeOf} does, so that a name cannot have any other class loaded. */
    Shape named(String name, @Nullable Shape plain, DeclaredType declaredType) {
        Stream<ConstantShape> candidates = plain != null
                ? constantsOf(plain).stream()
                : opaqueFields()
                        .filter(field -> name.equals(ConstantShape.suffix(field)))
                        .map(this::opaqueShape);
        Optional<ConstantShape> found =
                candidates.filter(constant -> constant.name.equals(name)).findAny();
        if (found.isPresent()) {
            return found.get();
        }
        if (plain != null && ConstantShape.hasEquals(plain.type)) {
            return plain;
        }
        throw new UnstorableResultException(
                "is the constant " + Keys.quote(name) + ", a " + declaredType.type.getName() + " that is gone",
                DeclaredType.TYPE_CHANGED);
    }

    private List<ConstantShape> constantsOf(Shape plain) {
        List<ConstantShape> constants = byShape.get(plain);
        if (constants == null) {
            // Not computeIfAbsent: reading a field can run a class's initialiser, which can do anything.
            Stream<Class<?>> holders = Stream.of(
                            withSupertypes(plain.type),
                            Stream.<Class<?>>ofNullable(plain.type.getEnclosingClass()),
                            Stream.of(plain.type.getDeclaredClasses()),
                            nearOperation.stream())
                    .flatMap(Function.identity());
            constants = fields(holders)
                    .filter(field -> field.getType().isAssignableFrom(plain.type))
                    .flatMap(field -> Stream.ofNullable(ReflectionUtils.getField(field, null))
                            .filter(value -> value.getClass() == plain.type)
                            .map(value -> new ConstantShape(field, value, plain)))
                    .toList();
            byShape.putIfAbsent(plain, constants);
        }
        return constants;
    }

    /** The fields that may hold what has no fields to store: a lambda, a comparator or a bare object. */
    private Stream<Field> opaqueFields() {
        return fields(Stream.concat(nearOperation.stream(), allowed.reachable().stream()))
                .filter(field -> field.getType() == Object.class
                        || field.getType().isInterface()
                        || !ShapeRegistry.isJdk(field.getType()));
    }

    private ConstantShape opaqueShape(Field field) {
        Object value = Objects.requireNonNull(ReflectionUtils.getField(field, null));
        Class<?> type = value.getClass();
        boolean behaviour =
                type == Object.class || type.isHidden() || type.isAnonymousClass() || value instanceof Comparator<?>;
        if (!behaviour) {
            throw new UnstorableResultException(
                    "is a " + type.getName() + ", which is not data", ShapeRegistry.RETURN_DATA);
        }
        return opaque.computeIfAbsent(ConstantShape.suffix(field), name -> new ConstantShape(field, value));
    }

    private static Stream<Field> fields(Stream<Class<?>> holders) {
        return holders.distinct()
                .filter(holder -> !ShapeRegistry.isJdk(holder))
                .flatMap(ConstantFinder::declaredFields)
                .filter(field -> Modifier.isStatic(field.getModifiers()) && Modifier.isFinal(field.getModifiers()))
                .filter(Field::trySetAccessible);
    }

    private static Stream<Field> declaredFields(Class<?> holder) {
        try {
            return Stream.of(holder.getDeclaredFields());
        } catch (LinkageError e) {
            log.debug("{} mentions a class that is absent", holder, e);
            return Stream.empty();
        }
    }

    private static Stream<Class<?>> withSupertypes(Class<?> type) {
        Stream<Class<?>> parents =
                Stream.concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()));
        return Stream.concat(Stream.of(type), parents.flatMap(ConstantFinder::withSupertypes));
    }
}

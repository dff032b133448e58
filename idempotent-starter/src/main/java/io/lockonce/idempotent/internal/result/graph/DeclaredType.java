package io.lockonce.idempotent.internal.result.graph;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.springframework.util.ClassUtils;

/**
 * A declared type, as a class and its type arguments. {@link DeclaredTypes} creates each once, so it can hold caches.
 */
final class DeclaredType {

    static final String TYPE_CHANGED = "Change a result's types only once the records that hold them have expired.";

    final Class<?> type;

    /** For an array, the type of its elements. */
    final List<DeclaredType> arguments;

    /** The shapes that have been allowed here, by name. */
    final Map<String, Shape> shapes = new ConcurrentHashMap<>();

    /** For each shape that has been allowed here, the declared types of its parts. */
    final Map<Shape, List<DeclaredType>> parts = new ConcurrentHashMap<>();

    private final Class<?> boxed;

    DeclaredType(Class<?> type, List<DeclaredType> arguments) {
        this.type = type;
        this.arguments = arguments;
        boxed = ClassUtils.resolvePrimitiveIfNecessary(type);
    }

    void requireFit(Class<?> actual) {
        if (type == Literals.Any.class ? !Literals.includes(actual) : !boxed.isAssignableFrom(actual)) {
            throw misfit("a " + actual.getTypeName(), type);
        }
    }

    void requireNullable() {
        if (type.isPrimitive()) {
            throw misfit("null", type);
        }
    }

    static UnstorableResultException misfit(String actual, Class<?> declared) {
        return new UnstorableResultException(
                "is " + actual + ", but is declared as " + declared.getTypeName(),
                "Declare a type that includes it, such as Object.");
    }

    /** Returns each class that the declaration spells out. */
    Stream<Class<?>> classes() {
        return Stream.concat(Stream.of(type), arguments.stream().flatMap(DeclaredType::classes));
    }

    int depth() {
        return 1 + arguments.stream().mapToInt(DeclaredType::depth).max().orElse(0);
    }
}

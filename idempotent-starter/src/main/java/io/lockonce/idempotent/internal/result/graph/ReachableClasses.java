package io.lockonce.idempotent.internal.result.graph;

import java.lang.reflect.GenericArrayType;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the classes that a declared type leads to, through type arguments, fields and permitted subclasses. */
final class ReachableClasses {

    private static final Logger log = LoggerFactory.getLogger(ReachableClasses.class);

    private final Map<String, Class<?>> found = new HashMap<>();
    private final Set<Type> seen = new HashSet<>();
    private final Deque<Type> waiting = new ArrayDeque<>();

    private ReachableClasses() {}

    /** Returns the classes by their names. */
    static Map<String, Class<?>> from(Stream<? extends Type> roots) {
        ReachableClasses search = new ReachableClasses();
        roots.forEach(search::add);
        while (!search.waiting.isEmpty()) {
            Type type = search.waiting.pop();
            try {
                search.visit(type);
            } catch (LinkageError | TypeNotPresentException e) {
                log.debug("A result's type mentions a class that is absent", e);
            }
        }
        return search.found;
    }

    private void add(Type... types) {
        Stream.of(types).filter(seen::add).forEach(waiting::add);
    }

    private void visit(Type type) {
        if (type instanceof ParameterizedType generic) {
            add(generic.getRawType());
            add(generic.getActualTypeArguments());
        } else if (type instanceof GenericArrayType array) {
            add(array.getGenericComponentType());
        } else if (type instanceof WildcardType wildcard) {
            add(wildcard.getUpperBounds());
        } else if (type instanceof TypeVariable<?> variable) {
            add(variable.getBounds());
        } else if (type instanceof Class<?> plain) {
            visitClass(plain);
        }
    }

    private void visitClass(Class<?> type) {
        if (type.isArray()) {
            add(type.componentType());
            return;
        }
        found.put(type.getName(), type);
        if (ShapeRegistry.isJdk(type)) {
            return;
        }
        Stream.ofNullable(type.getGenericSuperclass()).forEach(this::add);
        if (type.isSealed()) {
            add(type.getPermittedSubclasses());
        }
        Stream.of(type.getDeclaredFields())
                .filter(field -> !Modifier.isStatic(field.getModifiers()))
                .forEach(field -> add(field.getGenericType()));
    }
}

package io.lockonce.idempotent.internal.result.graph;

import java.lang.reflect.GenericArrayType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.springframework.core.ResolvableType;

/** Works out the declared types of an object's parts, with its type variables filled in from its own declared type. */
final class DeclaredTypes {

    /** A bound can mention itself, and a field can wrap its class's variable once more at each level. */
    private static final int MAX_DEPTH = 8;

    private final Map<List<Object>, DeclaredType> known = new ConcurrentHashMap<>();

    DeclaredType of(ResolvableType declared) {
        return of(declared, 0);
    }

    private DeclaredType of(ResolvableType declared, int depth) {
        // ResolvableType would take "? super Integer" for Integer.
        if (declared.getType() instanceof WildcardType wildcard && wildcard.getLowerBounds().length > 0) {
            return raw(Object.class);
        }
        Stream<ResolvableType> arguments =
                declared.isArray() ? Stream.of(declared.getComponentType()) : Stream.of(declared.getGenerics());
        return depth >= MAX_DEPTH / 2
                ? raw(declared.toClass())
                : declaredType(
                        declared.toClass(),
                        arguments.map(each -> of(each, depth + 1)).toList());
    }

    /** Returns the declared type for each of the shape's part types. */
    List<DeclaredType> ofParts(Shape shape, DeclaredType declaredType) {
        if (shape.type.isArray()
                && declaredType.type.isArray()
                && !shape.type.componentType().isPrimitive()) {
            return declaredType.arguments;
        }
        Map<Type, Type> inherited = new HashMap<>();
        collectInherited(shape.type, inherited);
        Map<Type, DeclaredType> given = new HashMap<>();
        TypeVariable<?>[] variables = declaredType.type.getTypeParameters();
        for (int i = 0; i < Math.min(variables.length, declaredType.arguments.size()); i++) {
            given.put(follow(variables[i], inherited), declaredType.arguments.get(i));
        }
        return shape.partTypes.stream()
                .map(type -> resolve(type, inherited, given, 0))
                .toList();
    }

    private DeclaredType resolve(Type declared, Map<Type, Type> inherited, Map<Type, DeclaredType> given, int depth) {
        Type type = follow(declared, inherited);
        if (depth > MAX_DEPTH) {
            return raw(Object.class);
        }
        if (type instanceof ParameterizedType generic) {
            return declaredType(
                    (Class<?>) generic.getRawType(),
                    Stream.of(generic.getActualTypeArguments())
                            .map(argument -> resolve(argument, inherited, given, depth + 1))
                            .toList());
        }
        if (type instanceof GenericArrayType array) {
            // A T[] is often an Object[] that was cast, so only its elements are held to T.
            DeclaredType element = resolve(array.getGenericComponentType(), inherited, given, depth + 1);
            return declaredType(erasure(declared), List.of(element));
        }
        if (type instanceof WildcardType wildcard) {
            return resolve(wildcard.getUpperBounds()[0], inherited, given, depth + 1);
        }
        DeclaredType argument = given.get(type);
        return argument != null && erasure(type).isAssignableFrom(argument.type) ? argument : raw(erasure(type));
    }

    private static Class<?> erasure(Type type) {
        if (type instanceof TypeVariable<?> variable) {
            return erasure(variable.getBounds()[0]);
        }
        if (type instanceof GenericArrayType array) {
            return erasure(array.getGenericComponentType()).arrayType();
        }
        return (Class<?>) (type instanceof ParameterizedType generic ? generic.getRawType() : type);
    }

    private static Type follow(Type type, Map<Type, Type> inherited) {
        Type found = type;
        // An inner class that extends its outer class passes that class's variables on to themselves.
        for (int i = 0; i < inherited.size(); i++) {
            found = inherited.getOrDefault(found, found);
        }
        return found;
    }

    /** Notes what each variable of each supertype stands for. */
    private static void collectInherited(Class<?> type, Map<Type, Type> inherited) {
        Stream.concat(Stream.ofNullable(type.getGenericSuperclass()), Stream.of(type.getGenericInterfaces()))
                .forEach(parent -> {
                    if (parent instanceof ParameterizedType generic) {
                        TypeVariable<?>[] variables = erasure(parent).getTypeParameters();
                        for (int i = 0; i < variables.length; i++) {
                            inherited.putIfAbsent(variables[i], generic.getActualTypeArguments()[i]);
                        }
                    }
                    collectInherited(erasure(parent), inherited);
                });
    }

    private DeclaredType raw(Class<?> type) {
        return intern(type, type.isArray() ? List.of(raw(type.componentType())) : List.of());
    }

    private DeclaredType declaredType(Class<?> type, List<DeclaredType> arguments) {
        return arguments.stream().anyMatch(each -> each.depth() >= MAX_DEPTH) ? raw(type) : intern(type, arguments);
    }

    private DeclaredType intern(Class<?> type, List<DeclaredType> arguments) {
        return known.computeIfAbsent(List.of(type, arguments), key -> new DeclaredType(type, arguments));
    }
}

package io.lockonce.idempotent.internal.result.graph;

import io.lockonce.support.advice.Supertypes;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/** Writes and reads the results of one declared type. It is safe for threads. */
public final class GraphCodec {

    private static final int MAX_CHECKED = 1_000;
    private static final String ENTITY = "org.springframework.http.HttpEntity";

    final ShapeRegistry shapes;
    final AllowedClasses allowed;
    final ConstantFinder constants;
    final int maxBytes;

    private final DeclaredTypes declaredTypes = new DeclaredTypes();
    private final DeclaredType declared;
    private final Set<Set<Shape>> checked = ConcurrentHashMap.newKeySet();

    GraphCodec(GraphCodecs settings, ResolvableType type, Class<?> owner) {
        shapes = settings.shapes;
        maxBytes = settings.maxBytes;
        declared = declaredTypes.of(type);
        allowed = new AllowedClasses(declared, settings.packages.with(owner, declared), settings.loader);
        constants = new ConstantFinder(owner, declared, allowed);
    }

    /**
     * Returns the text of a result. The first result with each set of classes is also read back, so that it is the
     * first caller's log that shows a problem, and not a duplicate's.
     *
     * @throws UnstorableResultException if a duplicate could not be given the same
     * @throws ResultTooLargeException as soon as the text is over the limit
     */
    public String write(@Nullable Object result) {
        GraphWriter writer = new GraphWriter(this, true);
        String text = writer.write(result, declared);
        if (!checked.contains(writer.shapes())) {
            read(text);
            if (checked.size() >= MAX_CHECKED) {
                checked.clear();
            }
            checked.add(Set.copyOf(writer.shapes()));
        }
        return text;
    }

    /** Returns the result, or throws if it cannot be the same as the one that was written. */
    public @Nullable Object read(String text) {
        return GraphReader.read(GraphParser.parse(text, this), declared, this);
    }

    /** Returns why no result of the declared type, unless it is empty, could be kept, or else null. */
    public @Nullable UnstorableResultException refusal() {
        DeclaredType declaredType = declared;
        while (declaredType.arguments.size() == 1 && isContainer(declaredType.type)) {
            declaredType = declaredType.arguments.get(0);
        }
        return shapes.refusalOfAll(declaredType.type);
    }

    private static boolean isContainer(Class<?> type) {
        return type.isArray()
                || type == Optional.class
                || (ShapeRegistry.isJdk(type) && Collection.class.isAssignableFrom(type))
                || Supertypes.of(type).contains(ENTITY);
    }

    /** Returns the shape that a stored name stands for, or throws if it is not allowed for the declared type. */
    Shape shapeNamed(String name, DeclaredType declaredType) throws ClassNotFoundException {
        Shape shape = declaredType.shapes.get(name);
        if (shape == null) {
            shape = findShape(name, declaredType);
            declaredType.requireFit(shape.type);
            declaredType.shapes.put(name, shape);
        }
        return shape;
    }

    private Shape findShape(String name, DeclaredType declaredType) throws ClassNotFoundException {
        int constant = name.indexOf('@');
        if (constant >= 0) {
            return constants.named(
                    name, constant == 0 ? null : shapeNamed(name.substring(0, constant), declaredType), declaredType);
        }
        Shape builtIn = ShapeRegistry.builtIn(name);
        return builtIn != null
                ? builtIn
                : shapes.named(
                        name, allowed.load(name.substring(name.indexOf(':') + 1), declaredType, declaredType.type));
    }

    /**
     * Returns the declared types of a shape's parts, or throws if the reader would not find that shape for this
     * declared type.
     */
    List<DeclaredType> declaredTypesOfParts(Shape shape, DeclaredType declaredType) {
        List<DeclaredType> parts = declaredType.parts.get(shape);
        if (parts == null) {
            requireReadable(shape, declaredType);
            parts = declaredTypes.ofParts(shape, declaredType);
            declaredType.parts.put(shape, parts);
        }
        return parts;
    }

    private void requireReadable(Shape shape, DeclaredType declaredType) {
        if (shape instanceof RefusedShape refused) {
            throw refused.refusal();
        }
        declaredType.requireFit(shape.type);
        try {
            if (shapeNamed(shape.name, declaredType).type != shape.type) {
                throw new ClassNotFoundException(shape.name);
            }
        } catch (ClassNotFoundException e) {
            throw new UnstorableResultException(
                    "is a " + shape.type.getName() + " that the application's class loader does not have",
                    ShapeRegistry.RETURN_DATA);
        }
    }

    /** Tells whether two objects are equal, or else have the same classes and fields throughout. */
    boolean isSame(@Nullable Object one, @Nullable Object other, DeclaredType declaredType) {
        return Objects.deepEquals(one, other)
                || new GraphWriter(this, false)
                        .write(one, declaredType)
                        .equals(new GraphWriter(this, false).write(other, declaredType));
    }
}

package io.lockonce.idempotent.internal.result.graph;

import io.lockonce.support.advice.Supertypes;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.AbstractList;
import java.util.AbstractMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NativeDetector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.stereotype.Component;
import org.springframework.util.Assert;

/** Chooses the shape of each class, once. */
final class ShapeRegistry {

    static final String RETURN_DATA = "Return its data in a record or a plain class instead.";

    /** Their content is elsewhere, or has yet to arrive, and reading it would use it up. */
    private static final Set<String> STREAMS = Set.of(
            "java.io.InputStream",
            "java.io.OutputStream",
            "java.io.Reader",
            "java.io.Writer",
            "java.util.Iterator",
            "java.util.concurrent.Future",
            "java.util.stream.BaseStream",
            "org.reactivestreams.Publisher",
            "org.springframework.core.io.InputStreamSource");

    private final List<ShapeProvider> providers;
    private final Map<Class<?>, Shape> byClass = new ConcurrentHashMap<>();
    private final Map<Class<?>, Shape> lazyByClass = new ConcurrentHashMap<>();

    ShapeRegistry(List<ShapeProvider> providers) {
        this.providers = providers;
    }

    static boolean isJdk(Class<?> type) {
        return type.getClassLoader() == null || type.getClassLoader() == ClassLoader.getPlatformClassLoader();
    }

    /** Returns the shape of a JDK value or collection that has this name. */
    static @Nullable Shape builtIn(String name) {
        Shape value = JdkValues.named(name);
        return value != null ? value : JdkCollections.named(name);
    }

    Shape of(Class<?> type) {
        Shape shape = byClass.get(type);
        if (shape == null) {
            // Not computeIfAbsent, since one class's shape can be another's.
            byClass.putIfAbsent(type, choose(type));
            shape = Objects.requireNonNull(byClass.get(type));
        }
        return shape;
    }

    /** Returns the shape with this name, which is that of the class with an optional prefix. */
    Shape named(String name, Class<?> type) {
        Shape shape = of(type);
        if (name.startsWith(MyBatisLazyShape.PREFIX) && shape.getClass() == ObjectShape.class) {
            shape = withLazyProperties(type);
        } else if (!name.equals(shape.name)) {
            shape = provided(provider -> provider.named(name, type)).orElse(shape);
        }
        if (shape instanceof RefusedShape refused) {
            throw refused.refusal();
        }
        Assert.isTrue(shape.name.equals(name), "The class is not stored under its own name");
        return shape;
    }

    /** Returns why neither this class nor any subclass could be kept, or else null. */
    @Nullable
    UnstorableResultException refusalOfAll(Class<?> type) {
        boolean hopeless = isStream(type)
                ? !type.isAssignableFrom(ByteArrayResource.class)
                : !type.isPrimitive() && !Literals.includes(type) && hasHiddenState(type) && !type.isEnum();
        return hopeless && !JdkValues.hasSubtypeOf(type) && of(type) instanceof RefusedShape refused
                ? refused.refusal()
                : null;
    }

    private Shape choose(Class<?> type) {
        if (type.isArray()) {
            return new ArrayShape(type);
        }
        if (Enum.class.isAssignableFrom(type) && type != Enum.class) {
            return type.isEnum() ? JdkValues.ofEnum(type) : of(type.getSuperclass());
        }
        if (isStream(type)) {
            return new RefusedShape(type, "which can be read only once", "Return the data, or where to get it.");
        }
        if (type.isHidden()) {
            return new RefusedShape(
                    type, "a lambda", "Use an enum or a record, or a static final field of the result's class.");
        }
        if (Proxy.isProxyClass(type)) {
            String of = type.getInterfaces().length == 0 ? "nothing" : type.getInterfaces()[0].getName();
            return new RefusedShape(type, "a proxy of " + of, RETURN_DATA);
        }
        return isJdk(type)
                ? ofJdk(type)
                : provided(provider -> provider.of(type))
                        .orElseGet(() -> Objects.requireNonNullElseGet(ofLibrary(type), () -> ofFields(type)));
    }

    private Optional<Shape> provided(Function<ShapeProvider, @Nullable Shape> question) {
        return providers.stream().map(question).filter(Objects::nonNull).findFirst();
    }

    private static Shape ofJdk(Class<?> type) {
        Shape shape = JdkValues.of(type);
        shape = shape != null ? shape : JdkCollections.of(type);
        return shape != null ? shape : new RefusedShape(type, "which is not a value or a collection", RETURN_DATA);
    }

    private @Nullable Shape ofLibrary(Class<?> type) {

        if (MyBatisLazyShape.isProxy(type)) {
            Shape plain = of(type.getSuperclass());
            return plain.getClass() == ObjectShape.class
                    ? withLazyProperties(type.getSuperclass())
                    : new RefusedShape(type, "a proxy", RETURN_DATA);
        }
        return LibraryShapes.of(type, this);
    }

    private Shape withLazyProperties(Class<?> type) {
        Shape plain = of(type);
        return lazyByClass.computeIfAbsent(type, key -> new MyBatisLazyShape(type, plain));
    }

    private Shape ofFields(Class<?> type) {
        Class<?> base = jdkBase(type);
        boolean collection = JdkCollections.isExtensible(base);
        if (type.isAnonymousClass() && collection && addsNothing(type)) {
            return of(base);
        }
        // An anonymous class is named by a number, which the next build may give to another class.
        if (type.isAnonymousClass() && !LibraryShapes.isKnown(type.getName())) {
            return new RefusedShape(type, "an anonymous class", "Make it a static class with a name.");
        }
        if (type.getName().contains("$$")) {
            return new RefusedShape(type, "a proxy", RETURN_DATA);
        }
        if (!collection && hasHiddenState(type)) {
            return new RefusedShape(type, "whose superclass " + base.getName() + " hides its state", RETURN_DATA);
        }
        if (NativeDetector.inNativeImage() && hidesFields(type)) {
            return new RefusedShape(
                    type, "whose fields this native image does not show", "Add @RegisterReflectionForBinding for it.");
        }
        List<Field> fields = ObjectShape.storedFields(type);
        if (fields.stream().anyMatch(ShapeRegistry::isEnclosingBean)) {
            return new RefusedShape(type, "an inner class that holds its bean", "Make the class static.");
        }
        if (!fields.stream().allMatch(Field::trySetAccessible)) {
            return new RefusedShape(type, "whose module is not open", "Open its package in module-info.java.");
        }
        if (type.isRecord()) {
            return new RecordShape(type);
        }
        return collection ? new CollectionSubclassShape(type, base) : new ObjectShape(type);
    }

    /** Every class has a constructor, so one that shows none has been left out of the image's hints. */
    private static boolean hidesFields(Class<?> type) {
        return !isJdk(type) && (type.getDeclaredConstructors().length == 0 || hidesFields(type.getSuperclass()));
    }

    private static boolean isStream(Class<?> type) {
        return Supertypes.isAnyOf(type, STREAMS) && type != ByteArrayResource.class;
    }

    /** As {@code new HashMap<>() {{ put(...); }}} does. */
    private static boolean addsNothing(Class<?> type) {
        return isJdk(type.getSuperclass())
                && Stream.of(type.getDeclaredMethods()).allMatch(Method::isSynthetic)
                && ObjectShape.storedFields(type).stream().allMatch(Field::isSynthetic);
    }

    private static boolean isEnclosingBean(Field field) {
        return field.isSynthetic() && AnnotatedElementUtils.hasAnnotation(field.getType(), Component.class);
    }

    private static Class<?> jdkBase(Class<?> type) {
        return isJdk(type) || type.getSuperclass() == null ? type : jdkBase(type.getSuperclass());
    }

    /** The fields of the JDK's classes are out of reach. Those of its abstract collections are only caches. */
    private static boolean hasHiddenState(Class<?> type) {
        for (Class<?> each = type; each != null; each = each.getSuperclass()) {
            if (isJdk(each)
                    && each != AbstractList.class
                    && each != AbstractMap.class
                    && Stream.of(each.getDeclaredFields())
                            .anyMatch(field -> !Modifier.isStatic(field.getModifiers()))) {
                return true;
            }
        }
        return false;
    }
}

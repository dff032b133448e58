package io.lockonce.idempotent.internal.result.graph;

import java.io.Serializable;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NativeDetector;
import org.springframework.objenesis.ObjenesisStd;
import org.springframework.objenesis.instantiator.ObjectInstantiator;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;

/** An ordinary class. Its fields are copied directly, without getters, setters or constructors. */
public class ObjectShape extends Shape {

    /** A cached hash code can depend on identities, and so be wrong in another JVM. */
    private static final Pattern HASH_CACHE = Pattern.compile("(?i)_?(cached|memoized)?hash(code)?(cache)?");

    private static final Pattern LOCK = Pattern.compile("(?i).*(lock|mutex|monitor)");

    private final List<Field> stored;
    private final Supplier<ObjectInstantiator<?>> instantiator;
    private final @Nullable Constructor<?> defaults;
    private final @Nullable Method readResolve;

    ObjectShape(Class<?> type) {
        this(type.getName(), type, Map.of(), List.of());
    }

    /** The extra fields follow the class's own. */
    protected ObjectShape(String name, Class<?> type, Map<String, Type> extra, List<? extends Type> itemTypes) {
        super(name, type, declaredTypes(type, extra), itemTypes);
        stored = storedFields(type);
        stored.forEach(ReflectionUtils::makeAccessible);
        // Making an instantiator can initialise the class, which must wait until the whole result is known to fit.
        instantiator = SingletonSupplier.of(() -> new ObjenesisStd(false).getInstantiatorOf(type));
        defaults = Stream.of(type.getDeclaredConstructors())
                .filter(each -> each.getParameterCount() == 0 && each.trySetAccessible())
                .findAny()
                .orElse(null);
        Method resolve =
                Serializable.class.isAssignableFrom(type) ? ReflectionUtils.findMethod(type, "readResolve") : null;
        readResolve = resolve != null && resolve.trySetAccessible() ? resolve : null;
    }

    /** Returns the fields that hold an object's state, a superclass's first. Transient ones can, too. */
    static List<Field> storedFields(Class<?> type) {
        List<Field> fields = ShapeRegistry.isJdk(type) || type.getSuperclass() == null
                ? new ArrayList<>()
                : storedFields(type.getSuperclass());
        if (!ShapeRegistry.isJdk(type)) {
            Stream.of(type.getDeclaredFields()).filter(ObjectShape::holdsState).forEach(fields::add);
        }
        return fields;
    }

    private static boolean holdsState(Field field) {
        boolean machinery = Modifier.isTransient(field.getModifiers())
                && (field.isSynthetic()
                        || (field.getType() == int.class
                                && HASH_CACHE.matcher(field.getName()).matches()));
        return !machinery
                && !Modifier.isStatic(field.getModifiers())
                && !field.getName().startsWith("$$_hibernate_");
    }

    static Map<String, Type> declaredTypes(Class<?> type, Map<String, Type> extra) {
        Map<String, Type> types = new LinkedHashMap<>();
        for (Field field : storedFields(type)) {
            String name = field.getName();
            types.put(
                    types.containsKey(name) ? field.getDeclaringClass().getName() + "." + name : name,
                    field.getGenericType());
        }
        types.putAll(extra);
        return types;
    }

    @Override
    boolean hasIdentity() {
        return true;
    }

    @Override
    protected void write(Object value, GraphWriter out) throws Throwable {
        for (Field field : stored) {
            Object part = field.get(value);
            out.add(part != null && part.getClass() == Object.class && isLock(field) ? new JdkValues.Monitor() : part);
        }
    }

    /**
     * A plain {@code Object} is replaced only if it is a lock. Any other may be a marker that is compared by identity.
     */
    private static boolean isLock(Field field) {
        return Modifier.isFinal(field.getModifiers())
                && LOCK.matcher(field.getName()).matches();
    }

    @Override
    Object allocate(Node node) throws Throwable {
        // A field that is newer than the record gets the value that its declaration gives it.
        boolean construct = node.parts.contains(Node.ABSENT) || NativeDetector.inNativeImage();
        return construct && defaults != null
                ? defaults.newInstance()
                : instantiator.get().newInstance();
    }

    @Override
    final void assignFields(Node node) throws IllegalAccessException {
        assignFields(node, node.value());
    }

    final void assignFields(Node node, Object target) throws IllegalAccessException {
        for (int i = 0; i < stored.size(); i++) {
            if (node.has(i) && node.exists(i)) {
                stored.get(i).set(target, node.part(i));
            }
        }
    }

    @Override
    protected Object build(Node node) throws Throwable {
        Object value = node.value != null ? node.value : allocate(node);
        assignFields(node, value);
        // A class that keeps one object for each value says so with this method.
        Object canonical = readResolve == null ? value : readResolve.invoke(value);
        if (canonical != value && (node.inCycle || !node.codec.isSame(canonical, value, node.declaredType()))) {
            throw new UnstorableResultException(
                    "is replaced by its readResolve() with another value", ShapeRegistry.RETURN_DATA);
        }
        return canonical;
    }

    /** A hash table that is copied field by field is wrong if its keys have other hash codes here. */
    @Override
    void verify(Node node) {
        HashOrder.requireFindsItsKeys(node.value());
    }
}

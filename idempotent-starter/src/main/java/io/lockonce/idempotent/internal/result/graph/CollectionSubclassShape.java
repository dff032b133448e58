package io.lockonce.idempotent.internal.result.graph;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A class that extends one of the JDK's collections. The JDK's part of it is made by the JDK's constructor, and is read
 * and filled through the JDK's methods, whatever the subclass overrides them with.
 */
final class CollectionSubclassShape extends ObjectShape {

    private static final int DEFAULT_CAPACITY = 16;

    private final Class<?> base;
    private final boolean map;
    private final boolean sorted;
    private final boolean hashed;
    private final Constructor<?> constructor;
    private final MethodHandle contents;
    private final MethodHandle add;

    CollectionSubclassShape(Class<?> type, Class<?> base) {
        super(type.getName(), type, CollectionShape.fieldsOf(base), CollectionShape.itemTypesOf(base));
        this.base = base;
        map = Map.class.isAssignableFrom(base);
        sorted = !CollectionShape.fieldsOf(base).isEmpty();
        hashed = base == HashMap.class || base == HashSet.class;
        try {
            constructor = onlyTheJdks(
                    sorted
                            ? base.getConstructor(Comparator.class)
                            : hashed ? base.getConstructor(int.class) : base.getConstructor());
            contents = map ? inherited("entrySet", Set.class) : inherited("iterator", Iterator.class);
            add = map
                    ? inherited("put", Object.class, Object.class, Object.class)
                    : inherited("add", boolean.class, Object.class);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Returns a constructor of this class that runs only the given one. Objenesis does the same with Object's. */
    private Constructor<?> onlyTheJdks(Constructor<?> inherited) throws ReflectiveOperationException {
        // The JDK exports this class for such libraries, but javac warns of any mention of it.
        Class<?> factory = ClassLoader.getPlatformClassLoader().loadClass("sun.reflect.ReflectionFactory");
        return (Constructor<?>) factory.getMethod("newConstructorForSerialization", Class.class, Constructor.class)
                .invoke(factory.getMethod("getReflectionFactory").invoke(null), type, inherited);
    }

    /** Returns what {@code super.method(...)} would call in the class that extends the JDK's. */
    private MethodHandle inherited(String method, Class<?> result, Class<?>... parameters)
            throws ReflectiveOperationException {
        Class<?> child = type;
        while (child.getSuperclass() != base) {
            child = child.getSuperclass();
        }
        return MethodHandles.privateLookupIn(child, MethodHandles.lookup())
                .findSpecial(base, method, MethodType.methodType(result, parameters), child);
    }

    @Override
    protected void write(Object value, GraphWriter out) throws Throwable {
        super.write(value, out);
        if (sorted) {
            out.add(CollectionShape.comparatorOf(value));
        }
        if (map) {
            out.addEntries(entries(value));
        } else {
            out.addItems((Iterator<?>) contents.invoke(value));
        }
    }

    @SuppressWarnings("unchecked")
    private Set<Map.Entry<?, ?>> entries(Object value) throws Throwable {
        return (Set<Map.Entry<?, ?>>) contents.invoke(value);
    }

    private Iterator<?> keys(Object value) throws Throwable {
        return map ? entries(value).stream().map(Map.Entry::getKey).iterator() : (Iterator<?>) contents.invoke(value);
    }

    @Override
    Object allocate(Node node) throws ReflectiveOperationException {
        return allocate(node, DEFAULT_CAPACITY);
    }

    private Object allocate(Node node, int capacity) throws ReflectiveOperationException {
        if (sorted) {
            return constructor.newInstance(node.part(fields.size() - 1));
        }
        return hashed ? constructor.newInstance(capacity) : constructor.newInstance();
    }

    @Override
    protected Object build(Node node) throws Throwable {
        List<@Nullable Object> items = node.items();
        Object first = fill(node.value != null ? node.value : allocate(node), node, items);
        List<@Nullable Object> keys = HashOrder.keys(items, map);
        if (hashed && !node.inCycle && !HashOrder.isInOrder(keys(first), keys)) {
            for (int capacity : HashOrder.capacities(keys.size())) {
                Object other = fill(allocate(node, capacity), node, items);
                if (HashOrder.isInOrder(keys(other), keys)) {
                    return other;
                }
            }
        }
        return first;
    }

    private Object fill(Object target, Node node, List<@Nullable Object> items) throws Throwable {
        // First, since LinkedHashMap asks its subclass whether to keep each entry.
        assignFields(node, target);
        for (int i = 0; i < items.size(); i += map ? 2 : 1) {
            if (map) {
                add.invoke(target, items.get(i), items.get(i + 1));
            } else {
                add.invoke(target, items.get(i));
            }
        }
        int size = 0;
        for (Iterator<?> keys = keys(target); keys.hasNext(); keys.next()) {
            size++;
        }
        HashOrder.requireSize(size, map ? items.size() / 2 : items.size());
        return target;
    }

    @Override
    void verify(Node node) {
        if (node.inCycle) {
            super.verify(node);
        }
    }
}

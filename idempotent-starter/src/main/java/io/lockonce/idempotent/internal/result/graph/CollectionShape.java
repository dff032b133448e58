package io.lockonce.idempotent.internal.result.graph;

import java.lang.reflect.Type;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Properties;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A collection or map that is made from its elements. A map's items are its keys and values in turn. */
final class CollectionShape extends Shape {

    private final Builder builder;
    private final @Nullable Function<@Nullable Comparator<Object>, Object> empty;

    /** For a wrapper such as an unmodifiable map, the shape to use if the wrapped map ignores the case of keys. */
    private @Nullable Shape ignoringCase;

    /** Makes the collection. */
    @FunctionalInterface
    interface Builder {
        Object build(@Nullable Comparator<Object> order, List<@Nullable Object> items) throws Exception;
    }

    /**
     * Creates the shape.
     *
     * @param empty makes one that can be filled later, if there is such a thing
     */
    CollectionShape(
            String name,
            Class<?> type,
            Builder builder,
            @Nullable Function<@Nullable Comparator<Object>, Object> empty) {
        super(name, type, fieldsOf(type), itemTypesOf(type));
        this.builder = builder;
        this.empty = empty;
    }

    static Map<String, Type> fieldsOf(Class<?> type) {
        boolean sorted = Stream.of(SortedMap.class, SortedSet.class, PriorityQueue.class)
                .anyMatch(kind -> kind.isAssignableFrom(type));
        return sorted ? Map.of("comparator-of-keys", Comparator.class) : Map.of();
    }

    static List<Type> itemTypesOf(Class<?> type) {
        return List.<Type>of((Map.class.isAssignableFrom(type) ? Map.class : Collection.class).getTypeParameters());
    }

    static @Nullable Comparator<?> comparatorOf(Object sorted) {
        if (sorted instanceof SortedMap<?, ?> map) {
            return map.comparator();
        }
        return sorted instanceof SortedSet<?> set ? set.comparator() : ((PriorityQueue<?>) sorted).comparator();
    }

    /** Adds the items to a collection or map, and returns it. */
    @SuppressWarnings("unchecked")
    static <T> T fill(T target, List<@Nullable Object> items) {
        if (target instanceof Map<?, ?> map) {
            for (int i = 0; i < items.size(); i += 2) {
                ((Map<@Nullable Object, @Nullable Object>) map).put(items.get(i), items.get(i + 1));
            }
        } else {
            ((Collection<@Nullable Object>) target).addAll(items);
        }
        return target;
    }

    void whenIgnoringCase(Shape other) {
        ignoringCase = other;
    }

    /**
     * Tests whether a wrapped map ignores the case of keys, as JdbcTemplate's rows do. The wrapper does not show it.
     */
    @Override
    protected Shape forValue(Object value) {
        Collection<?> keys = value instanceof Map<?, ?> map ? map.keySet() : value instanceof Set<?> set ? set : null;
        if (keys == null || !fields.isEmpty() || !name.startsWith("Collections.") || !ignoresCase(keys)) {
            return this;
        }
        return ignoringCase != null
                ? ignoringCase
                : new RefusedShape(type, "around a set that ignores case", "Use Collections.unmodifiableSortedSet.");
    }

    private static boolean ignoresCase(Collection<?> keys) {
        for (Object key : keys) {
            if (!(key instanceof String text)) {
                return false;
            }
            String upper = text.toUpperCase(Locale.ROOT);
            String other = upper.equals(text) ? text.toLowerCase(Locale.ROOT) : upper;
            if (!other.equals(text)) {
                return keys.contains(other) && keys.stream().noneMatch(other::equals);
            }
        }
        return false;
    }

    @Override
    protected void write(Object value, GraphWriter out) throws Exception {
        if (!fields.isEmpty()) {
            out.add(comparatorOf(value));
        }
        if (value instanceof Properties settings && !settings.keySet().containsAll(settings.stringPropertyNames())) {
            throw new UnstorableResultException("has default properties, which are out of reach", "Copy them into it.");
        }
        if (value instanceof Map<?, ?> map) {
            out.addEntries(map.entrySet());
        } else {
            out.addItems(((Collection<?>) value).iterator());
        }
    }

    @Override
    @Nullable
    Object allocate(Node node) {
        return empty == null ? null : empty.apply(order(node));
    }

    @Override
    protected Object build(Node node) throws Exception {
        return node.value != null ? fill(node.value, node.items()) : builder.build(order(node), node.items());
    }

    @SuppressWarnings("unchecked")
    private @Nullable Comparator<Object> order(Node node) {
        return fields.isEmpty() ? null : (Comparator<Object>) node.part(0);
    }

    @Override
    void verify(Node node) {
        Object value = node.value();
        HashOrder.requireSize(
                value instanceof Map<?, ?> map ? 2 * map.size() : ((Collection<?>) value).size(),
                node.parts.size() - fields.size());
        if (node.inCycle) {
            HashOrder.requireFindsItsKeys(value);
        }
    }
}

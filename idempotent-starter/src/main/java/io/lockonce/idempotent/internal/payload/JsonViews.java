package io.lockonce.idempotent.internal.payload;

import java.math.BigDecimal;
import java.util.AbstractCollection;
import java.util.AbstractMap;
import java.util.AbstractSet;
import java.util.Iterator;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Shows the nodes of a Jackson tree as the maps, lists and values that Lockonce's own codec would read. */
final class JsonViews {

    /** 15 digits and a point. */
    private static final int LONGEST_EXACT = 16;

    private final JsonNodes nodes;
    private final PayloadWalk walk;

    JsonViews(JsonNodes nodes, PayloadWalk walk) {
        this.nodes = nodes;
        this.walk = walk;
    }

    /** A view is new each time, so a shared part is recognised by its node. */
    static Object identityOf(Object part) {
        return part instanceof ObjectView object ? object.node : part instanceof ArrayView array ? array.node : part;
    }

    @Nullable
    Object of(Object node) {
        var properties = nodes.propertiesOf(node);
        if (properties != null) {
            return new ObjectView(node, properties, this);
        }
        int length = nodes.lengthOf(node);
        if (length >= 0) {
            return new ArrayView((Iterable<?>) node, length, this);
        }
        Object value = nodes.valueOf(node);
        boolean readUnchanged = value instanceof String
                || value instanceof Boolean
                || value instanceof Integer
                || value instanceof Long;
        // A number is counted before it is written, which is slow for a long one.
        if (value == null || readUnchanged || walk.countAndSkip(value)) {
            return value;
        }
        BigDecimal fraction = value instanceof Double || value instanceof BigDecimal ? shortDecimal(value) : null;
        return fraction != null ? fraction : readBack(node);
    }

    /** No two numbers of up to 15 digits are the same double, so Jackson cannot write such a one with another value. */
    private static @Nullable BigDecimal shortDecimal(Object number) {
        String text = number.toString();
        boolean plain = text.indexOf('.') >= 0 && text.indexOf('E') < 0;
        return plain && text.length() <= LONGEST_EXACT ? new BigDecimal(text) : null;
    }

    /** Stored digests depend on how Jackson writes other numbers, bytes and embedded objects. */
    private @Nullable Object readBack(Object leaf) {
        try {
            return walk.json.read(leaf.toString(), Object.class);
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    private static <T, R extends @Nullable Object> Iterator<R> mapped(Iterator<T> items, Function<T, R> mapping) {
        return new Iterator<R>() {
            @Override
            public boolean hasNext() {
                return items.hasNext();
            }

            @Override
            public R next() {
                return mapping.apply(items.next());
            }
        };
    }

    // No field of a view may have a getter, or a method of the same name: it would count as data.

    private static final class ArrayView extends AbstractCollection<@Nullable Object> {
        private final Iterable<?> node;
        private final int length;
        private final JsonViews views;

        ArrayView(Iterable<?> node, int length, JsonViews views) {
            this.node = node;
            this.length = length;
            this.views = views;
        }

        @Override
        public Iterator<@Nullable Object> iterator() {
            return mapped(node.iterator(), views::of);
        }

        @Override
        public int size() {
            return length;
        }
    }

    private static final class ObjectView extends AbstractMap<String, @Nullable Object> {
        private final Object node;
        private final Set<? extends Map.Entry<String, ?>> properties;
        private final JsonViews views;

        ObjectView(Object node, Set<? extends Map.Entry<String, ?>> properties, JsonViews views) {
            this.node = node;
            this.properties = properties;
            this.views = views;
        }

        @Override
        public Set<Map.Entry<String, @Nullable Object>> entrySet() {
            return new AbstractSet<>() {
                @Override
                public Iterator<Map.Entry<String, @Nullable Object>> iterator() {
                    return mapped(
                            properties.iterator(),
                            property -> new SimpleEntry<String, @Nullable Object>(
                                    property.getKey(), views.of(property.getValue())));
                }

                @Override
                public int size() {
                    return properties.size();
                }
            };
        }
    }
}

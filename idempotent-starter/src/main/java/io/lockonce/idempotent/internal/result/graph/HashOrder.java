package io.lockonce.idempotent.internal.result.graph;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Gives a hash table the order that it was stored in. Nothing promises that order, but it shows in a rendered body and
 * to code that takes the first entry. It depends on the table's size and on the order of insertion, so a few are tried.
 */
final class HashOrder {

    /** Longer than any likely run of occupied slots in one of the JDK's immutable tables. */
    private static final int MAX_ROTATIONS = 24;

    private HashOrder() {}

    /** Returns a table of some capacity that has the stored order, or else the linked one. */
    static Object hashed(List<@Nullable Object> items, IntFunction<Object> withCapacity, Object linked) {
        List<@Nullable Object> keys = keys(items, linked instanceof Map<?, ?>);
        for (int capacity : capacities(keys.size())) {
            Object table = CollectionShape.fill(withCapacity.apply(capacity), items);
            if (isInOrder(keysOf(table).iterator(), keys)) {
                return table;
            }
        }
        return CollectionShape.fill(linked, items);
    }

    /** The default capacity comes first. */
    static int[] capacities(int size) {
        int least = Integer.highestOneBit(Math.max(1, size));
        return IntStream.concat(
                        IntStream.of(16),
                        IntStream.iterate(least, capacity -> capacity <= Math.max(1024, 8 * least), each -> 2 * each))
                .toArray();
    }

    /**
     * Returns what {@code Set.of} or {@code Map.of} makes of the elements or entries in some order of insertion, if it
     * has the stored order. That differs between JVMs, so there may be none.
     */
    static <E> Optional<Object> immutable(List<E> elements, List<?> keys, Function<List<E>, Object> factory) {
        List<E> forwards = new ArrayList<>(elements);
        List<E> backwards = new ArrayList<>(elements);
        Collections.reverse(backwards);
        for (int i = 0; i <= Math.min(elements.size(), MAX_ROTATIONS); i++) {
            for (List<E> order : List.of(forwards, backwards)) {
                Object table = factory.apply(order);
                if (isInOrder(keysOf(table).iterator(), keys)) {
                    return Optional.of(table);
                }
                Collections.rotate(order, 1);
            }
        }
        return Optional.empty();
    }

    static List<@Nullable Object> keys(List<@Nullable Object> items, boolean map) {
        return map
                ? IntStream.range(0, items.size() / 2)
                        .mapToObj(i -> items.get(2 * i))
                        .toList()
                : items;
    }

    static boolean isInOrder(Iterator<?> actual, List<?> keys) {
        return keys.stream().allMatch(key -> actual.hasNext() && actual.next() == key);
    }

    static void requireSize(int actual, int stored) {
        if (actual != stored) {
            throw new UnstorableResultException(
                    "has keys that have become equal since they were added", "Use a List, or keys that do not change.");
        }
    }

    /** Throws if the value is a set or map that has put a key where it will not look for it. */
    static void requireFindsItsKeys(Object value) {
        if ((value instanceof Map<?, ?> || value instanceof Set<?>)
                && !keysOf(value).stream().allMatch(keysOf(value)::contains)) {
            throw new UnstorableResultException(
                    "is a " + value.getClass().getName() + " that cannot find its keys once they are copied",
                    "Use a List, or a JDK set or map whose keys have hash codes of their own.");
        }
    }

    private static Collection<?> keysOf(Object table) {
        return table instanceof Map<?, ?> map ? map.keySet() : (Collection<?>) table;
    }
}

package io.lockonce.idempotent.internal.result.graph;

import static io.lockonce.idempotent.internal.result.graph.CollectionShape.fill;

import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Hashtable;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Properties;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.Stack;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.Vector;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.LinkedCaseInsensitiveMap;

/** The JDK's collections and maps, each made through its public API. */
@SuppressWarnings({"JdkObsolete", "IdentityHashMapUsage"}) // The result's choice.
public final class JdkCollections {

    private static final Pattern UNMODIFIABLE = Pattern.compile("Unmodifiable|Immutable|Empty|Copies");

    private static final Map<String, Shape> BY_NAME = new HashMap<>();
    private static final Map<Class<?>, Shape> BY_CLASS = new HashMap<>();
    private static final List<Family> FAMILIES = new ArrayList<>();

    /** What stands in for the views and wrappers that implement an interface. */
    private record Family(Class<?> kind, Shape plain, Shape unmodifiable, Shape synchronised) {}

    static {
        Stream.<Supplier<Object>>of(
                        ArrayList::new,
                        LinkedList::new,
                        ArrayDeque::new,
                        Vector::new,
                        Stack::new,
                        CopyOnWriteArrayList::new,
                        CopyOnWriteArraySet::new,
                        ConcurrentLinkedQueue::new,
                        ConcurrentLinkedDeque::new,
                        LinkedHashSet::new,
                        LinkedHashMap::new,
                        ConcurrentHashMap::new,
                        ConcurrentHashMap::newKeySet,
                        IdentityHashMap::new,
                        Hashtable::new,
                        Properties::new)
                .forEach(empty -> modifiable(order -> empty.get()));
        modifiable(TreeSet::new);
        modifiable(TreeMap::new);
        modifiable(ConcurrentSkipListSet::new);
        modifiable(ConcurrentSkipListMap::new);
        modifiable(PriorityQueue::new);
        hashed(HashSet::new, LinkedHashSet::new);
        hashed(HashMap::new, LinkedHashMap::new);

        JdkCollections.<NavigableMap<Object, Object>>family(
                NavigableMap.class,
                TreeMap::new,
                Collections::unmodifiableNavigableMap,
                Collections::synchronizedNavigableMap);
        JdkCollections.<SortedMap<Object, Object>>family(
                SortedMap.class, TreeMap::new, Collections::unmodifiableSortedMap, Collections::synchronizedSortedMap);
        JdkCollections.<Map<Object, Object>>family(
                Map.class, order -> new LinkedHashMap<>(), Collections::unmodifiableMap, Collections::synchronizedMap);
        JdkCollections.<NavigableSet<Object>>family(
                NavigableSet.class,
                TreeSet::new,
                Collections::unmodifiableNavigableSet,
                Collections::synchronizedNavigableSet);
        JdkCollections.<SortedSet<Object>>family(
                SortedSet.class, TreeSet::new, Collections::unmodifiableSortedSet, Collections::synchronizedSortedSet);
        JdkCollections.<Set<Object>>family(
                Set.class, order -> new LinkedHashSet<>(), Collections::unmodifiableSet, Collections::synchronizedSet);
        JdkCollections.<List<Object>>family(
                List.class, order -> new ArrayList<>(), Collections::unmodifiableList, Collections::synchronizedList);
        JdkCollections.<Collection<Object>>family(
                Collection.class,
                order -> new ArrayList<>(),
                Collections::unmodifiableCollection,
                Collections::synchronizedCollection);

        ignoringCase("Collections.unmodifiableMap", Collections::unmodifiableMap);
        ignoringCase("Collections.synchronizedMap", Collections::synchronizedMap);

        fixed("Arrays.asList", Arrays.asList(1, 2), items -> Arrays.asList(items.toArray()));
        fixed("Collections.emptyList", Collections.emptyList(), items -> Collections.emptyList());
        fixed("Collections.emptySet", Collections.emptySet(), items -> Collections.emptySet());
        fixed("Collections.emptyMap", Collections.emptyMap(), items -> Collections.emptyMap());
        fixed(
                "Collections.singletonList",
                Collections.singletonList(1),
                items -> Collections.singletonList(items.get(0)));
        fixed("Collections.singleton", Collections.singleton(1), items -> Collections.singleton(items.get(0)));
        fixed(
                "Collections.singletonMap",
                Collections.singletonMap(1, 1),
                items -> Collections.singletonMap(items.get(0), items.get(1)));
        fixed("List.of", List.of(1), List::copyOf);
        fixed("Stream.toList", List.of(), items -> items.stream().toList());
        BY_CLASS.put(Set.of().getClass(), fixed("Set.of", Set.of(1), JdkCollections::immutableSet));
        BY_CLASS.put(Map.of().getClass(), fixed("Map.of", Map.of(1, 1), JdkCollections::immutableMap));
    }

    private JdkCollections() {}

    static @Nullable Shape named(String name) {
        return BY_NAME.get(name);
    }

    static @Nullable Shape of(Class<?> type) {
        Shape exact = BY_CLASS.get(type);
        boolean view = !Modifier.isPublic(type.getModifiers()) && type.getName().startsWith("java.util.");
        return exact != null || !view ? exact : standIn(type);
    }

    /** Returns the shape of the nearest thing to a view, a wrapper or an ORM's collection, if it is a collection. */
    public static @Nullable Shape standIn(Class<?> type) {
        for (Family family : FAMILIES) {
            if (family.kind().isAssignableFrom(type)) {
                if (UNMODIFIABLE.matcher(type.getName()).find()) {
                    return family.unmodifiable();
                }
                return type.getName().contains("Synchronized") ? family.synchronised() : family.plain();
            }
        }
        return null;
    }

    /** Tells whether a subclass of this class can be kept. */
    static boolean isExtensible(Class<?> type) {
        return BY_CLASS.containsKey(type) && type != Properties.class;
    }

    private static void modifiable(Function<@Nullable Comparator<Object>, Object> empty) {
        Class<?> type = empty.apply(null).getClass();
        add(type, new CollectionShape(type.getName(), type, (order, items) -> fill(empty.apply(order), items), empty));
    }

    private static void hashed(IntFunction<Object> withCapacity, Supplier<Object> linked) {
        Class<?> type = withCapacity.apply(0).getClass();
        add(
                type,
                new CollectionShape(
                        type.getName(),
                        type,
                        (order, items) -> HashOrder.hashed(items, withCapacity, linked.get()),
                        order -> withCapacity.apply(16)));
    }

    private static <T> void family(
            Class<? super T> kind,
            Function<@Nullable Comparator<Object>, T> empty,
            UnaryOperator<T> unmodifiable,
            UnaryOperator<T> synchronised) {
        FAMILIES.add(new Family(
                kind,
                Objects.requireNonNull(BY_CLASS.get(empty.apply(null).getClass())),
                wrapper("Collections.unmodifiable" + kind.getSimpleName(), empty, unmodifiable),
                wrapper("Collections.synchronized" + kind.getSimpleName(), empty, synchronised)));
    }

    private static <T> Shape wrapper(
            String name, Function<@Nullable Comparator<Object>, T> empty, UnaryOperator<T> wrap) {
        Class<?> type = wrap.apply(empty.apply(null)).getClass();
        return add(
                type,
                new CollectionShape(name, type, (order, items) -> wrap.apply(fill(empty.apply(order), items)), null));
    }

    private static void ignoringCase(String wrapper, UnaryOperator<Map<String, Object>> wrap) {
        CollectionShape plain = (CollectionShape) Objects.requireNonNull(BY_NAME.get(wrapper));
        Shape shape = new CollectionShape(
                wrapper + "IgnoringCase",
                plain.type,
                (order, items) -> wrap.apply(fill(new LinkedCaseInsensitiveMap<>(Locale.ROOT), items)),
                null);
        BY_NAME.put(shape.name, shape);
        plain.whenIgnoringCase(shape);
    }

    private static Shape fixed(String name, Object sample, Function<List<@Nullable Object>, Object> build) {
        Class<?> type = sample.getClass();
        return add(type, new CollectionShape(name, type, (order, items) -> build.apply(items), null));
    }

    private static Shape add(Class<?> type, Shape shape) {
        BY_NAME.put(shape.name, shape);
        BY_CLASS.put(type, shape);
        return shape;
    }

    private static Object immutableSet(List<@Nullable Object> items) {
        return HashOrder.immutable(items, items, order -> Set.of(order.toArray()))
                .orElseGet(() -> Collections.unmodifiableSet(new LinkedHashSet<>(items)));
    }

    private static Object immutableMap(List<@Nullable Object> items) {
        if (items.size() == 2) {
            // Such a map never asks for its key's hash code, which can take exponential time if parts are shared.
            return Map.of(Objects.requireNonNull(items.get(0)), Objects.requireNonNull(items.get(1)));
        }
        Map<Object, Object> linked = fill(new LinkedHashMap<>(), items);
        return HashOrder.immutable(List.copyOf(linked.entrySet()), List.copyOf(linked.keySet()), JdkCollections::mapOf)
                .orElseGet(() -> Collections.unmodifiableMap(linked));
    }

    private static Object mapOf(List<Map.Entry<Object, Object>> entries) {
        Map.Entry<?, ?>[] array = entries.toArray(new Map.Entry<?, ?>[0]);
        return Map.<Object, Object>ofEntries(array);
    }
}

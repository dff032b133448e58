package io.lockonce.idempotent.internal.result.graph;

import java.lang.reflect.Type;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** A class that is taken apart and made again through its public API. */
final class ValueShape extends Shape {

    private final Splitter<Object> splitter;
    private final Builder builder;

    /** Gives the writer a value's parts. */
    @FunctionalInterface
    interface Splitter<T> {
        void write(T value, GraphWriter out) throws Exception;
    }

    /** Makes a value from those parts. */
    @FunctionalInterface
    interface Builder {
        Object build(Node node) throws Exception;
    }

    @SuppressWarnings("unchecked") // Shapes gives it only the values that it was made for.
    <T> ValueShape(
            String name,
            Class<?> type,
            Map<String, Type> fields,
            List<? extends Type> itemTypes,
            Splitter<T> splitter,
            Builder builder) {
        super(name, type, fields, itemTypes);
        this.splitter = (Splitter<Object>) splitter;
        this.builder = builder;
    }

    /** Returns the shape of a value whose parts are literals. */
    static <T> ValueShape of(Class<T> type, Splitter<T> splitter, Builder builder) {
        return new ValueShape(type.getName(), type, Map.of(), List.of(Literals.Any.class), splitter, builder);
    }

    /** Returns the shape of a value that can be parsed from its {@code toString()}. */
    static <T> ValueShape text(Class<T> type, Function<String, T> parse) {
        return of(type, (value, out) -> out.add(value.toString()), node -> parse.apply(node.text(0)));
    }

    /** Returns the shape of a value whose parts have the types of its type arguments. */
    static <T> ValueShape generic(String name, Class<?> type, Splitter<T> splitter, Builder builder) {
        return new ValueShape(name, type, Map.of(), List.of(type.getTypeParameters()), splitter, builder);
    }

    @Override
    protected void write(Object value, GraphWriter out) throws Exception {
        splitter.write(value, out);
    }

    @Override
    protected Object build(Node node) throws Exception {
        return builder.build(node);
    }
}

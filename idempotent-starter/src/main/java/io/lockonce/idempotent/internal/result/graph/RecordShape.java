package io.lockonce.idempotent.internal.result.graph;

import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** A record. Only its constructor can set its fields, so they are checked afterwards for changes that it has made. */
final class RecordShape extends Shape {

    private final List<Field> stored;
    private final Constructor<?> constructor;

    RecordShape(Class<?> type) {
        super(type.getName(), type, declaredTypes(type), List.of());
        stored = fields.stream()
                .map(name -> Objects.requireNonNull(ReflectionUtils.findField(type, name)))
                .toList();
        stored.forEach(ReflectionUtils::makeAccessible);
        try {
            constructor = ReflectionUtils.accessibleConstructor(
                    type, stored.stream().map(Field::getType).toArray(Class<?>[]::new));
        } catch (NoSuchMethodException e) {
            throw new IllegalStateException(e);
        }
    }

    private static Map<String, Type> declaredTypes(Class<?> type) {
        Map<String, Type> types = new LinkedHashMap<>();
        for (RecordComponent component : type.getRecordComponents()) {
            types.put(component.getName(), component.getGenericType());
        }
        return types;
    }

    @Override
    boolean hasIdentity() {
        return true;
    }

    @Override
    protected void write(Object value, GraphWriter out) throws Exception {
        for (Field field : stored) {
            out.add(field.get(value));
        }
    }

    @Override
    protected Object build(Node node) throws ReflectiveOperationException {
        @Nullable Object[] arguments = new Object[stored.size()];
        for (int i = 0; i < arguments.length; i++) {
            arguments[i] = node.has(i)
                    ? node.part(i)
                    : Array.get(Array.newInstance(stored.get(i).getType(), 1), 0);
        }
        return constructor.newInstance(arguments);
    }

    @Override
    void verify(Node node) throws IllegalAccessException {
        for (int i = 0; i < stored.size(); i++) {
            Object kept = stored.get(i).get(node.value());
            if (node.has(i) && !Objects.equals(kept, node.part(i)) && !isCopy(kept, node, i)) {
                throw new UnstorableResultException(
                        "is a " + name + ", whose constructor changes " + fields.get(i) + " each time it runs",
                        "Move that change to a static factory method.");
            }
        }
    }

    private boolean isCopy(@Nullable Object kept, Node node, int field) {
        return node.codec.isSame(
                kept,
                node.part(field),
                node.codec.declaredTypesOfParts(this, node.declaredType()).get(field));
    }
}

package io.lockonce.idempotent.internal.result.graph;

import java.lang.reflect.Array;
import java.util.List;
import java.util.Map;

/** An array. Bytes are stored in Base64. */
final class ArrayShape extends Shape {

    ArrayShape(Class<?> type) {
        super(type.getTypeName(), type, Map.of(), List.of(type == byte[].class ? String.class : type.componentType()));
    }

    @Override
    protected void write(Object array, GraphWriter out) throws Exception {
        if (array instanceof byte[] bytes) {
            out.addBytes(bytes);
            return;
        }
        for (int i = 0; i < Array.getLength(array); i++) {
            out.add(Array.get(array, i));
        }
    }

    @Override
    Object allocate(Node node) {
        return Array.newInstance(type.componentType(), node.parts.size());
    }

    @Override
    protected Object build(Node node) {
        if (type == byte[].class) {
            return node.bytes(0);
        }
        Object array = node.value != null ? node.value : allocate(node);
        for (int i = 0; i < node.parts.size(); i++) {
            Array.set(array, i, node.part(i));
        }
        return array;
    }
}

package io.lockonce.idempotent.internal.result.graph;

import java.util.List;
import java.util.Map;

/** A class whose objects cannot be kept. */
final class RefusedShape extends Shape {

    private final String what;
    private final String cure;

    RefusedShape(Class<?> type, String what, String cure) {
        super(type.getName(), type, Map.of(), List.of());
        this.what = what;
        this.cure = cure;
    }

    UnstorableResultException refusal() {
        return new UnstorableResultException("is a " + type.getName() + ", " + what, cure);
    }

    @Override
    protected void write(Object value, GraphWriter out) {
        throw refusal();
    }

    @Override
    protected Object build(Node node) {
        throw refusal();
    }
}

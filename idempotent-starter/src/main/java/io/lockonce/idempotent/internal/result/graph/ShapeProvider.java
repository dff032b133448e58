package io.lockonce.idempotent.internal.result.graph;

import org.jspecify.annotations.Nullable;

/** A bean that knows the classes which one library generates or wraps, such as an ORM's proxies. */
public interface ShapeProvider {

    /** Returns the shape of such a class, or null for any other. */
    @Nullable
    Shape of(Class<?> type);

    /** Returns the shape that is stored under this name for a proxy of the class, or null for any other name. */
    @Nullable
    Shape named(String name, Class<?> type);
}

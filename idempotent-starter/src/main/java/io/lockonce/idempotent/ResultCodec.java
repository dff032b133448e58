package io.lockonce.idempotent;

import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;

/**
 * Turns results into JSON and back. It is optional: by default, results are stored as Java values with their classes.
 * If you declare a bean of this type, results are stored as its JSON, and it must read back the same value.
 */
public interface ResultCodec {

    /** Returns the JSON, or throws if the result cannot be stored. */
    String write(@Nullable Object result, Type declaredType) throws Exception;

    /** Returns a value of the declared type, ignoring unknown fields, or throws. It must load no class by name. */
    @Nullable
    Object read(String json, Type declaredType) throws Exception;
}

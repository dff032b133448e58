package io.lockonce.idempotent.internal.result.graph;

import java.lang.reflect.Field;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * The value of one {@code static final} field. Its fields are stored too, since a later release may give the constant
 * another value.
 */
final class ConstantShape extends Shape {

    final Object value;
    private final @Nullable Shape plain;

    ConstantShape(Field field, Object value, Shape plain) {
        super(plain.name + suffix(field), plain);
        this.value = value;
        this.plain = plain;
    }

    /** For a constant that has only its name to store, such as a lambda. */
    ConstantShape(Field field, Object value) {
        super(suffix(field), value.getClass(), Map.of(), List.of());
        this.value = value;
        plain = null;
    }

    static String suffix(Field field) {
        return "@" + field.getDeclaringClass().getName() + "." + field.getName();
    }

    static boolean hasEquals(Class<?> type) {
        return ClassUtils.getMethod(type, "equals", Object.class).getDeclaringClass() != Object.class;
    }

    @Override
    boolean hasIdentity() {
        return true;
    }

    @Override
    protected void write(Object constant, GraphWriter out) throws Throwable {
        if (plain != null) {
            plain.write(constant, out);
        }
    }

    @Override
    Object allocate(Node node) {
        return value;
    }

    @Override
    protected Object build(Node node) throws Throwable {
        if (plain == null || node.inCycle) {
            return value;
        }
        Object copy = plain.build(node);
        if (node.codec.isSame(copy, value, node.declaredType())) {
            return value;
        }
        if (hasEquals(type)) {
            return copy;
        }
        throw new UnstorableResultException(
                "is the constant " + name + ", which has changed since it was stored", "Return a new object instead.");
    }
}

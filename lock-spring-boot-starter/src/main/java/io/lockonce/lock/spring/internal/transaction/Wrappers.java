package io.lockonce.lock.spring.internal.transaction;

import java.sql.SQLException;
import java.sql.Wrapper;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** Looks behind JDBC's wrappers for a type that may not be on the class path. */
final class Wrappers {

    private Wrappers() {}

    /** Returns the named type if the object is one or wraps one, or else null. */
    static @Nullable Class<?> typeBehind(@Nullable Object object, String typeName) {
        ClassLoader loader = Wrappers.class.getClassLoader();
        if (!(object instanceof Wrapper wrapper) || !ClassUtils.isPresent(typeName, loader)) {
            return null;
        }
        Class<?> type = ClassUtils.resolveClassName(typeName, loader);
        try {
            return type.isInstance(wrapper) || wrapper.isWrapperFor(type) ? type : null;
        } catch (SQLException | RuntimeException cannotTell) {
            return null;
        }
    }
}

package io.lockonce.idempotent.internal.transaction;

import io.lockonce.support.advice.Supertypes;
import io.lockonce.support.transaction.TransactionTracker;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** A data source that gives each thread a connection to the database that the thread has chosen. */
public final class DataSourceRouter {

    private static final String DYNAMIC = "com.baomidou.dynamic.datasource.ds.AbstractRoutingDataSource";
    private static final String DYNAMIC_CONTEXT =
            "com.baomidou.dynamic.datasource.toolkit.DynamicDataSourceContextHolder";
    private static final String DYNAMIC_ITEM = "com.baomidou.dynamic.datasource.ds.ItemDataSource";

    private final Object source;
    private final Method key;
    private final Method target;

    /**
     * A thread's choice.
     *
     * @param key its name for the database; several names can lead to one, and one to any of a group
     */
    record Route(@Nullable Object key, DataSource target) {}

    private DataSourceRouter(Object source, Method key, Method target) {
        this.source = source;
        this.key = key;
        this.target = target;
    }

    /**
     * Returns the data source, or one for the same databases that never gives out the connection of the caller's
     * transaction. dynamic-datasource does that during a transaction of its own.
     */
    public static DataSource outsideTransactions(DataSource source) {
        DataSourceRouter router = of(source);
        if (router == null) {
            return source;
        }
        return new DelegatingDataSource(source) {
            @Override
            public Connection getConnection() throws SQLException {
                return (TransactionTracker.dynamic() == null ? source : router.target()).getConnection();
            }
        };
    }

    /** Returns the router that the data source is or wraps, Spring's or dynamic-datasource's, or null. */
    static @Nullable DataSourceRouter of(DataSource source) {
        ClassLoader loader = source.getClass().getClassLoader();
        Object dynamic = ClassUtils.isPresent(DYNAMIC, loader)
                ? unwrap(source, ClassUtils.resolveClassName(DYNAMIC, loader))
                : null;
        if (dynamic != null) {
            return new DataSourceRouter(
                    dynamic,
                    method(ClassUtils.resolveClassName(DYNAMIC_CONTEXT, loader), "peek"),
                    method(dynamic.getClass(), "determineDataSource"));
        }
        Object springs = unwrap(source, AbstractRoutingDataSource.class);
        return springs == null
                ? null
                : new DataSourceRouter(
                        springs,
                        method(springs.getClass(), "determineCurrentLookupKey"),
                        method(springs.getClass(), "determineTargetDataSource"));
    }

    /** Returns the data source that the calling thread has chosen, which is the same for every thread. */
    DataSource target() {
        DataSource chosen = (DataSource) Objects.requireNonNull(ReflectionUtils.invokeMethod(target, source));
        return Supertypes.of(chosen.getClass()).contains(DYNAMIC_ITEM)
                ? (DataSource) Objects.requireNonNull(
                        ReflectionUtils.invokeMethod(method(chosen.getClass(), "getRealDataSource"), chosen))
                : chosen;
    }

    Route current() {
        return new Route(ReflectionUtils.invokeMethod(key, source), target());
    }

    boolean hasLeft(Route route) {
        return !Objects.equals(route.key(), ReflectionUtils.invokeMethod(key, source))
                && !route.target().equals(target());
    }

    /** Returns null if the source is no such thing. */
    static @Nullable Object unwrap(DataSource source, Class<?> type) {
        try {
            Object found = type.isInstance(source) ? source : source.isWrapperFor(type) ? source.unwrap(type) : null;
            Object behindProxy = found == null ? null : AopProxyUtils.getSingletonTarget(found);
            return behindProxy != null ? behindProxy : found;
        } catch (SQLException | IllegalStateException notAWrapper) {
            // Spring's router asks its target, and throws if this thread has none.
            return null;
        }
    }

    private static Method method(Class<?> type, String name) {
        Method method = Objects.requireNonNull(
                ReflectionUtils.findMethod(type, name),
                () -> "Lockonce does not know this version of " + type.getName());
        ReflectionUtils.makeAccessible(method);
        return method;
    }
}

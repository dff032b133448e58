package io.lockonce.idempotent.internal.result.graph;

import io.lockonce.support.advice.Supertypes;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.cglib.proxy.Enhancer;
import org.springframework.cglib.proxy.Factory;
import org.springframework.cglib.proxy.MethodInterceptor;
import org.springframework.cglib.proxy.MethodProxy;
import org.springframework.objenesis.ObjenesisStd;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * An object that MyBatis has given lazy properties. Their fields are null until a getter loads them, so the items name
 * those that are unloaded, and the replay is a subclass whose getters for them throw.
 */
final class MyBatisLazyShape extends ObjectShape {

    static final String PREFIX = "lazy:";

    /** The methods in which MyBatis loads every property. */
    private static final Set<String> USE_ALL = Set.of("equals", "hashCode", "toString", "clone");

    private final Shape plain;
    private final Supplier<Class<?>> subclass;

    /** Marks a replayed object, which can be a part of another call's result. */
    public interface Replayed {}

    MyBatisLazyShape(Class<?> type, Shape plain) {
        super(PREFIX + type.getName(), type, Map.of(), List.of(String.class));
        this.plain = plain;
        subclass = SingletonSupplier.of(() -> {
            Enhancer enhancer = new Enhancer();
            enhancer.setSuperclass(type);
            enhancer.setInterfaces(new Class<?>[] {Replayed.class});
            enhancer.setCallbackType(MethodInterceptor.class);
            return enhancer.createClass();
        });
    }

    static boolean isProxy(Class<?> type) {
        return Replayed.class.isAssignableFrom(type)
                || Supertypes.of(type).contains("org.apache.ibatis.executor.loader.WriteReplaceInterface");
    }

    @Override
    protected Shape forValue(Object proxy) throws ReflectiveOperationException {
        return unloaded(proxy).isEmpty() ? plain : this;
    }

    @Override
    protected void write(Object proxy, GraphWriter out) throws Throwable {
        super.write(proxy, out);
        out.addItems(unloaded(proxy).iterator());
    }

    /** Returns the names in upper case. MyBatis has no API for them, and keeps them in the proxy's handler. */
    private static Set<?> unloaded(Object proxy) throws ReflectiveOperationException {
        if (proxy instanceof Replayed) {
            return ((Detached) ((Factory) proxy).getCallback(0)).unloaded();
        }
        for (Field field : proxy.getClass().getDeclaredFields()) {
            Object handler = Modifier.isStatic(field.getModifiers()) ? null : read(field, proxy);
            Field loaders = handler == null ? null : ReflectionUtils.findField(handler.getClass(), "lazyLoader");
            if (handler != null && loaders != null) {
                return (Set<?>) loaders.getType().getMethod("getPropertyNames").invoke(read(loaders, handler));
            }
        }
        throw new UnstorableResultException(
                "is a MyBatis proxy that does not tell what it has loaded", ShapeRegistry.RETURN_DATA);
    }

    private static @Nullable Object read(Field field, Object target) throws IllegalAccessException {
        ReflectionUtils.makeAccessible(field);
        return field.get(target);
    }

    @Override
    Object allocate(Node node) {
        Factory proxy = (Factory) new ObjenesisStd(false).newInstance(subclass.get());
        proxy.setCallback(0, new Detached(type, new HashSet<>(node.items())));
        return proxy;
    }

    private record Detached(Class<?> type, Set<@Nullable Object> unloaded) implements MethodInterceptor {

        private static final Pattern ACCESSOR = Pattern.compile("^(get|is|set)");

        @Override
        public Object intercept(Object target, Method method, Object[] arguments, MethodProxy inherited)
                throws Throwable {
            String name = method.getName();
            String property = ACCESSOR.matcher(name).replaceFirst("").toUpperCase(Locale.ENGLISH);
            if (name.startsWith("set")) {
                unloaded.remove(property);
            } else if (USE_ALL.contains(name) ? !unloaded.isEmpty() : unloaded.contains(property)) {
                throw new IllegalStateException(type.getName() + "." + name + "() needs a property that was not loaded"
                        + " when this result was stored for duplicate calls. Load it before the method returns.");
            }
            return inherited.invokeSuper(target, arguments);
        }
    }
}

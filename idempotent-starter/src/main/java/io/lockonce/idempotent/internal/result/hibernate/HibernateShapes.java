package io.lockonce.idempotent.internal.result.hibernate;

import io.lockonce.idempotent.internal.result.graph.GraphWriter;
import io.lockonce.idempotent.internal.result.graph.JdkCollections;
import io.lockonce.idempotent.internal.result.graph.Node;
import io.lockonce.idempotent.internal.result.graph.ObjectShape;
import io.lockonce.idempotent.internal.result.graph.Shape;
import io.lockonce.idempotent.internal.result.graph.ShapeProvider;
import io.lockonce.idempotent.internal.result.graph.UnstorableResultException;
import jakarta.persistence.EntityManagerFactory;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.hibernate.Hibernate;
import org.hibernate.LazyInitializationException;
import org.hibernate.SessionFactory;
import org.hibernate.bytecode.enhance.spi.interceptor.BytecodeLazyAttributeInterceptor;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.PersistentAttributeInterceptable;
import org.hibernate.proxy.HibernateProxy;
import org.hibernate.proxy.LazyInitializer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Configuration;

/**
 * Hibernate's lazy parts. One that is loaded is stored as the plain entity or collection. One that is not stays so, and
 * is replayed as in a detached entity: touching it throws a {@link LazyInitializationException}.
 */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(HibernateProxy.class)
final class HibernateShapes implements ShapeProvider {

    private static final String PREFIX = "unloaded:";

    private final BeanFactory beans;

    HibernateShapes(BeanFactory beans) {
        this.beans = beans;
    }

    @Override
    public @Nullable Shape of(Class<?> type) {
        if (HibernateProxy.class.isAssignableFrom(type)) {
            return new EntityProxy(type.getSuperclass(), beans);
        }
        if (PersistentCollection.class.isAssignableFrom(type)) {
            return new LazyCollection(type);
        }
        return PersistentAttributeInterceptable.class.isAssignableFrom(type) ? new EnhancedEntity(type) : null;
    }

    @Override
    public @Nullable Shape named(String name, Class<?> type) {
        return name.startsWith(PREFIX) ? new EntityProxy(type, beans) : null;
    }

    private static final class EntityProxy extends Shape {

        private final BeanFactory beans;

        EntityProxy(Class<?> entity, BeanFactory beans) {
            super(PREFIX + entity.getName(), entity, Map.of("id", Object.class), List.of());
            this.beans = beans;
        }

        private static LazyInitializer stateOf(Object proxy) {
            return ((HibernateProxy) proxy).getHibernateLazyInitializer();
        }

        @Override
        protected Object unwrap(Object proxy) {
            return stateOf(proxy).isUninitialized() ? proxy : stateOf(proxy).getImplementation();
        }

        @Override
        protected void write(Object proxy, GraphWriter out) throws Exception {
            // Under JPA's strict rules for proxies, getIdentifier() would load it.
            out.add(stateOf(proxy).getInternalIdentifier());
        }

        @Override
        protected Object build(Node node) {
            EntityManagerFactory factory = beans.getBeanProvider(EntityManagerFactory.class).stream()
                    .filter(each ->
                            each.getMetamodel().getEntities().stream().anyMatch(entity -> entity.getJavaType() == type))
                    .findFirst()
                    .orElseThrow(() -> new UnstorableResultException(
                            "is an unloaded " + type.getName() + ", which no EntityManagerFactory bean knows",
                            "Load it before the method returns."));
            return Hibernate.createDetachedProxy(
                    factory.unwrap(SessionFactory.class), type, node.part(0, Object.class));
        }
    }

    private static final class LazyCollection extends Shape {

        private final @Nullable Shape loaded;

        LazyCollection(Class<?> type) {
            super(PREFIX + type.getName(), type, Map.of(), List.of());
            loaded = JdkCollections.standIn(type);
        }

        @Override
        protected Shape forValue(Object value) {
            return ((PersistentCollection<?>) value).wasInitialized() ? Objects.requireNonNull(loaded) : this;
        }

        @Override
        protected void write(Object value, GraphWriter out) {}

        @Override
        protected Object build(Node node) throws ReflectiveOperationException {
            return type.getConstructor().newInstance();
        }
    }

    /** An entity whose bytecode asks an interceptor before it reads a field. The items name the unloaded fields. */
    private static final class EnhancedEntity extends ObjectShape {

        EnhancedEntity(Class<?> type) {
            super(type.getName(), type, Map.of(), List.of(String.class));
        }

        @Override
        protected void write(Object entity, GraphWriter out) throws Throwable {
            super.write(entity, out);
            out.addItems(fields.stream()
                    .filter(field -> !Hibernate.isPropertyInitialized(entity, field))
                    .iterator());
        }

        @Override
        protected Object build(Node node) throws Throwable {
            Object entity = super.build(node);
            Set<@Nullable Object> unloaded = new HashSet<>(node.items());
            if (!unloaded.isEmpty()) {
                ((PersistentAttributeInterceptable) entity)
                        .$$_hibernate_setInterceptor((BytecodeLazyAttributeInterceptor) Proxy.newProxyInstance(
                                Hibernate.class.getClassLoader(),
                                new Class<?>[] {BytecodeLazyAttributeInterceptor.class},
                                new Detached(type, unloaded)));
            }
            return entity;
        }
    }

    /** Hibernate's own interceptors need a session, and their constructors differ between its versions. */
    private record Detached(Class<?> entity, Set<@Nullable Object> unloaded) implements InvocationHandler {

        @Override
        public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Exception {
            String name = method.getName();
            if (name.startsWith("read")) {
                if (unloaded.contains(arguments[1])) {
                    throw new LazyInitializationException(entity.getName() + "." + arguments[1]
                            + " was not loaded when this result was stored for duplicate calls");
                }
                return arguments[2];
            }
            if (name.startsWith("write")) {
                unloaded.remove(arguments[1]);
                return arguments[3];
            }
            return switch (name) {
                case "isAttributeLoaded" -> !unloaded.contains(arguments[0]);
                case "hasAnyUninitializedAttributes" -> !unloaded.isEmpty();
                case "allowLoadOutsideTransaction" -> false;
                case "getEntityName" -> entity.getName();
                case "getInitializedLazyAttributeNames" -> Set.of();
                default -> method.getDeclaringClass() == Object.class ? method.invoke(this, arguments) : null;
            };
        }
    }
}

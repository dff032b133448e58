package io.lockonce.support.orm;

import io.lockonce.support.boot.StarterUsage;
import jakarta.persistence.CacheRetrieveMode;
import jakarta.persistence.EntityManager;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.TypeReference;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.core.PriorityOrdered;
import org.springframework.orm.jpa.AbstractEntityManagerFactoryBean;

/**
 * Lets a thread bypass the caches that JPA and MyBatis share between sessions. Such a cache does not see what another
 * JVM commits.
 */
@ImportRuntimeHints(SecondLevelCaches.Hints.class)
public final class SecondLevelCaches implements BeanPostProcessor, PriorityOrdered, SmartInitializingSingleton {

    private static final String JPA_FACTORY = "org.springframework.orm.jpa.AbstractEntityManagerFactoryBean";
    private static final String INITIALIZER = "entityManagerInitializer";
    private static final boolean JPA =
            OrmSessions.present("jakarta.persistence.EntityManager") && OrmSessions.present(JPA_FACTORY);

    private final BooleanSupplier bypassing;
    private final StarterUsage usage;
    private final @Nullable MapperCaches mappers;
    private volatile boolean started;

    /** Creates the bean. {@code bypassing} tells whether the calling thread must see what the database has. */
    public SecondLevelCaches(BooleanSupplier bypassing, StarterUsage usage) {
        this.usage = usage;
        this.bypassing = bypassing;
        mappers = OrmSessions.MYBATIS ? new MapperCaches(bypassing) : null;
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (JPA) {
            Jpa.edit(bean, bypassing);
        }
        return bean;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (mappers != null && mappers.note(bean) && started) {
            mappers.wrap();
        }
        return bean;
    }

    /** Waits for all mappers, because a mapper's statements may refer to those of a later one. */
    @Override
    public void afterSingletonsInstantiated() {
        usage.whenInUse(() -> {
            started = true;
            if (mappers != null) {
                mappers.wrap();
            }
        });
    }

    /** Loaded only where JPA is present. */
    static final class Jpa {

        private Jpa() {}

        static void bypass(EntityManager session) {
            session.setProperty("jakarta.persistence.cache.retrieveMode", CacheRetrieveMode.BYPASS);
        }

        @SuppressWarnings("unchecked")
        static void edit(Object bean, BooleanSupplier bypassing) {
            if (bean instanceof AbstractEntityManagerFactoryBean factory) {
                var own = (Consumer<EntityManager>) new DirectFieldAccessor(factory).getPropertyValue(INITIALIZER);
                factory.setEntityManagerInitializer(session -> {
                    if (own != null) {
                        own.accept(session);
                    }
                    if (bypassing.getAsBoolean()) {
                        bypass(session);
                    }
                });
            }
        }
    }

    static final class Hints implements RuntimeHintsRegistrar {

        @Override
        public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
            hints.reflection()
                    .registerType(TypeReference.of("jakarta.persistence.EntityManager"))
                    .registerType(TypeReference.of(JPA_FACTORY), type -> type.withField(INITIALIZER))
                    .registerType(
                            TypeReference.of("org.apache.ibatis.mapping.MappedStatement"),
                            type -> type.withField("cache"));
        }
    }
}

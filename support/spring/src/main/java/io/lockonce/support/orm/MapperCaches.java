package io.lockonce.support.orm;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import org.apache.ibatis.cache.Cache;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSessionFactory;
import org.jspecify.annotations.Nullable;
import org.mybatis.spring.mapper.MapperFactoryBean;
import org.springframework.beans.DirectFieldAccessor;

/** {@link SecondLevelCaches} for MyBatis. It wraps each statement's cache, because a plugin sees no nested query. */
final class MapperCaches {

    private final BooleanSupplier bypassing;
    private final Set<Configuration> configurations = ConcurrentHashMap.newKeySet();

    MapperCaches(BooleanSupplier bypassing) {
        this.bypassing = bypassing;
    }

    /** Tells whether the bean may have brought new statements. */
    boolean note(Object bean) {
        if (bean instanceof SqlSessionFactory factory && factory.getConfiguration() != null) {
            configurations.add(factory.getConfiguration());
        }
        return bean instanceof SqlSessionFactory || bean instanceof MapperFactoryBean;
    }

    void wrap() {
        for (Configuration configuration : configurations) {
            if (configuration.getCacheNames().isEmpty()) {
                continue;
            }
            // Among the statements are markers for short names that are ambiguous.
            for (Object each : configuration.getMappedStatements().toArray()) {
                if (each instanceof MappedStatement statement
                        && statement.getCache() != null
                        && !(statement.getCache() instanceof Bypassable)) {
                    new DirectFieldAccessor(statement)
                            .setPropertyValue("cache", new Bypassable(statement.getCache(), bypassing));
                }
            }
        }
    }

    /** Two wrappers of one cache must be equal, because MyBatis groups a transaction's changes by cache. */
    private record Bypassable(Cache cache, BooleanSupplier bypassing) implements Cache {

        @Override
        public @Nullable Object getObject(Object key) {
            Object cached = cache.getObject(key);
            if (cached == null || !bypassing.getAsBoolean()) {
                return cached;
            }
            // A blocking cache accepts new rows only after it has had a miss, and cannot remove a single entry.
            cache.clear();
            cache.getObject(key);
            return null;
        }

        @Override
        public String getId() {
            return cache.getId();
        }

        @Override
        public void putObject(Object key, Object value) {
            cache.putObject(key, value);
        }

        @Override
        public Object removeObject(Object key) {
            return cache.removeObject(key);
        }

        @Override
        public void clear() {
            cache.clear();
        }

        @Override
        public int getSize() {
            return cache.getSize();
        }
    }
}

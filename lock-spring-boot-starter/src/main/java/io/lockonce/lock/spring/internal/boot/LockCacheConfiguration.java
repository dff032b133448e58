package io.lockonce.lock.spring.internal.boot;

import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Sets up the lock around the loading of a cache entry. */
@Configuration(proxyBeanMethods = false)
public final class LockCacheConfiguration {

    LockCacheConfiguration() {}

    @Bean
    @ConditionalOnBooleanProperty("lockonce.lock.cache.enabled")
    static CacheGuard lockonceCacheGuard(ConfigurableListableBeanFactory beans) {
        return new CacheGuard(beans);
    }
}

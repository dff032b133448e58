package io.lockonce.lock.spring.internal.cache;

import io.lockonce.lock.LockRequest;
import io.lockonce.support.SetupException;
import io.lockonce.support.expression.Durations;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Sets up the lock around the loading of a cache entry. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(LockCacheConfiguration.Settings.class)
final class LockCacheConfiguration {

    @Bean
    @ConditionalOnBooleanProperty("lockonce.lock.cache.enabled")
    static CacheGuard lockonceCacheGuard(ConfigurableListableBeanFactory beans) {
        return new CacheGuard(beans);
    }

    /**
     * The guard against cache stampedes.
     *
     * @param enabled Whether a Cacheable method with sync = true loads a missing entry once across all JVMs.
     * @param waitTime How long a miss waits while another caller loads the entry.
     */
    @ConfigurationProperties("lockonce.lock.cache")
    record Settings(boolean enabled, @DefaultValue("1m") String waitTime) {

        LockRequest request() {
            try {
                return LockRequest.of("cache")
                        .name("cache")
                        .waitTime(Durations.parse("lockonce.lock.cache.wait-time", waitTime));
            } catch (IllegalArgumentException e) {
                throw new SetupException(
                        "The lockonce.lock.cache settings cannot work.", String.valueOf(e.getMessage()));
            }
        }
    }
}

package io.lockonce.lock.spring.internal.boot;

import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.engine.EngineSettings;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.jdbc.Fence;
import io.lockonce.support.SetupException;
import io.lockonce.support.boot.RedisSettings;
import java.util.Map;
import javax.sql.DataSource;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;

/** Sets up the engine on its backends, and the fence. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties({LockProperties.class, RedisSettings.class})
public final class LockEngineConfiguration {

    static final String ENGINE = "lockonceLockTemplate";

    LockEngineConfiguration() {}

    @Bean(ENGINE)
    @ConditionalOnMissingBean(LockTemplate.class)
    LockEngine lockonceLockTemplate(
            ConfigurableApplicationContext context, LockProperties properties, RedisSettings redis) {
        try {
            EngineSettings settings = properties.engineSettings();
            return new Backends(context, properties, redis)
                    .engine()
                    .settings(settings)
                    .origin(
                            context.getEnvironment().getProperty("spring.application.name", "application"),
                            properties.host())
                    .build();
        } catch (IllegalArgumentException e) {
            throw new SetupException("The lockonce.lock settings cannot work.", String.valueOf(e.getMessage()));
        }
    }

    @Bean
    EngineLifecycle lockonceLockLifecycle(
            Map<String, LockTemplate> templates, ConfigurableApplicationContext context, LockProperties properties) {
        return new EngineLifecycle(
                templates, context, properties.engineSettings().shutdownGrace());
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.jdbc.core.RowMapper")
    static final class Fencing {

        /** Lazy, so that an application with no data source, or with several, starts unless it asks for this. */
        @Bean
        @Lazy
        @ConditionalOnMissingBean
        Fence lockonceFence(DataSource dataSource, LockProperties properties) {
            return Fence.using(dataSource, properties.jdbc().initializeSchema());
        }
    }
}

package io.lockonce.lock.spring.internal.boot;

import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.engine.EngineSettings;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.support.SetupException;
import java.util.Map;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Sets up the engine on its backends. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(LockProperties.class)
final class LockEngineConfiguration {

    static final String ENGINE = "lockonceLockTemplate";

    @Bean(ENGINE)
    @ConditionalOnMissingBean(LockTemplate.class)
    LockEngine lockonceLockTemplate(ConfigurableApplicationContext context, LockProperties properties) {
        try {
            EngineSettings settings = properties.engineSettings();
            return new BackendChoice(context, properties)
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
}

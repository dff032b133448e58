package io.lockonce.idempotent.internal.web.openapi;

import org.springdoc.core.customizers.GlobalOpenApiCustomizer;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Fallback;

/** Sets up what an application with springdoc needs. */
@AutoConfiguration
@ConditionalOnWebApplication
@ConditionalOnClass(GlobalOpenApiCustomizer.class)
public final class IdempotencyOpenApiConfiguration {

    IdempotencyOpenApiConfiguration() {}

    @Bean
    @Fallback
    GlobalOpenApiCustomizer lockonceOpenApiCustomizer(ConfigurableListableBeanFactory beans) {
        return new IdempotentOperations(beans);
    }
}

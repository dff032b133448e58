package io.lockonce.support.health;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;

/** Sets up the health indicator {@code lockonce} on Spring Boot 4. */
@AutoConfiguration
@ConditionalOnClass(HealthIndicator.class)
public final class HealthAutoConfiguration {

    HealthAutoConfiguration() {}

    @Bean
    @ConditionalOnEnabledHealthIndicator("lockonce")
    @ConditionalOnMissingBean(name = "lockonceHealthIndicator")
    HealthIndicator lockonceHealthIndicator(ObjectProvider<StoreProbe> probes) {
        return () -> StoreProbe.checkAll(
                probes,
                (up, details) ->
                        (up ? Health.up() : Health.down()).withDetails(details).build());
    }
}

package io.lockonce.support.boot3;

import io.lockonce.support.health.StoreProbe;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.health.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;

/** Sets up the health indicator {@code lockonce} on Spring Boot 3.5. */
@AutoConfiguration
@ConditionalOnClass(HealthIndicator.class)
public final class Boot3HealthAutoConfiguration {

    Boot3HealthAutoConfiguration() {}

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

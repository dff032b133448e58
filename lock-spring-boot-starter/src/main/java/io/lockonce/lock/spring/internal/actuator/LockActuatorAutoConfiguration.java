package io.lockonce.lock.spring.internal.actuator;

import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.engine.LockAdmin;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.spring.LockAutoConfiguration;
import io.lockonce.lock.spring.internal.leader.LeaderConfiguration;
import io.lockonce.support.health.StoreProbe;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Adds the lock stores to Actuator's health indicator, and sets up the {@code locks} endpoint. */
@AutoConfiguration(after = LockAutoConfiguration.class)
final class LockActuatorAutoConfiguration {

    @Bean
    StoreProbe lockonceLockProbe(ObjectProvider<LockTemplate> templates) {
        return () -> {
            Map<String, Runnable> checks = new HashMap<>();
            for (LockAdmin admin : admins(templates)) {
                for (String backend : admin.backends()) {
                    // Several engines can each have a backend of this name.
                    checks.merge(
                            "lock." + backend, () -> admin.inspect(backend, "lockonce-health"), (one, other) -> () -> {
                                one.run();
                                other.run();
                            });
                }
            }
            return checks;
        };
    }

    private static List<LockAdmin> admins(ObjectProvider<LockTemplate> templates) {
        return templates
                .orderedStream()
                .filter(LockEngine.class::isInstance)
                .map(LockEngine.class::cast)
                .filter(engine -> !engine.connections().isEmpty())
                .map(LockEngine::admin)
                .toList();
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(WebEndpoint.class)
    @EnableConfigurationProperties(LocksEndpoint.Settings.class)
    static final class Endpoint {

        @Bean
        LocksEndpoint lockonceLocksEndpoint(
                ObjectProvider<LockTemplate> templates,
                LocksEndpoint.Settings settings,
                ConfigurableListableBeanFactory beans) {
            return new LocksEndpoint(() -> admins(templates), () -> LeaderConfiguration.electionInUse(beans), settings);
        }
    }
}

package io.lockonce.lock.spring.internal.operations;

import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.spi.LockObserver;
import io.lockonce.lock.spring.LockAutoConfiguration;
import io.lockonce.support.health.StoreProbe;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.http.ProblemDetail;

/** Lets operators see the application's lock engines. A part whose library or registry is missing costs nothing. */
@AutoConfiguration(after = LockAutoConfiguration.class)
public final class LockOperationsAutoConfiguration {

    LockOperationsAutoConfiguration() {}

    /** The registries are looked up last, since the engine is made before beans can be configured. */
    @Bean
    SmartInitializingSingleton lockonceLockObservations(
            ObjectProvider<LockTemplate> templates, ObjectProvider<ObservationRegistry> registry) {
        return () -> registry.ifUnique(found -> observe(templates, new LockObservations(found)));
    }

    @Bean
    StoreProbe lockonceLockProbe(ObjectProvider<LockTemplate> templates) {
        return () -> {
            Map<String, Runnable> checks = new HashMap<>();
            engines(templates)
                    .map(LockEngine::admin)
                    .forEach(admin -> admin.backends()
                            .forEach(backend -> checks.merge(
                                    "lock." + backend,
                                    () -> admin.inspect(backend, "lockonce-health"),
                                    (one, other) -> () -> {
                                        one.run();
                                        other.run();
                                    })));
            return checks;
        };
    }

    static void observe(ObjectProvider<LockTemplate> templates, LockObserver observer) {
        engines(templates).forEach(engine -> engine.observe(observer));
    }

    static Stream<LockEngine> engines(ObjectProvider<LockTemplate> templates) {
        return templates.orderedStream().filter(LockEngine.class::isInstance).map(LockEngine.class::cast);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterRegistry.class)
    static final class Meters {

        @Bean
        SmartInitializingSingleton lockonceLockMeters(
                ObjectProvider<LockTemplate> templates, ObjectProvider<MeterRegistry> registry) {
            return () -> registry.ifUnique(found -> observe(templates, new LockMeters(found)));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(WebEndpoint.class)
    @EnableConfigurationProperties(LocksEndpoint.Settings.class)
    static final class Actuator {

        @Bean
        LocksEndpoint lockonceLocksEndpoint(ObjectProvider<LockTemplate> templates, LocksEndpoint.Settings settings) {
            return new LocksEndpoint(
                    () -> engines(templates).map(LockEngine::admin).toList(), settings);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ProblemDetail.class)
    @ConditionalOnWebApplication
    static final class Web {

        @Bean
        LockProblems lockonceLockProblems() {
            return new LockProblems();
        }
    }
}

package io.lockonce.lock.spring.internal.metrics;

import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.spi.LockObserver;
import io.lockonce.lock.spring.LockAutoConfiguration;
import io.lockonce.lock.spring.internal.leader.LeaderConfiguration;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Reports the lock engines to the application's observation and meter registries, where it has them. */
@AutoConfiguration(after = LockAutoConfiguration.class)
final class LockMetricsAutoConfiguration {

    /** The registry is looked up after all singletons exist, because the engine may be created very early. */
    @Bean
    SmartInitializingSingleton lockonceLockObservations(
            ObjectProvider<LockTemplate> templates, ObjectProvider<ObservationRegistry> registry) {
        return () -> registry.ifUnique(found -> observe(templates, new LockObservations(found)));
    }

    private static void observe(ObjectProvider<LockTemplate> templates, LockObserver observer) {
        engines(templates).forEach(engine -> engine.observe(observer));
    }

    private static List<LockEngine> engines(ObjectProvider<LockTemplate> templates) {
        return templates.stream()
                .filter(LockEngine.class::isInstance)
                .map(LockEngine.class::cast)
                .toList();
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterRegistry.class)
    static final class Meters {

        @Bean
        SmartInitializingSingleton lockonceLockMeters(
                ObjectProvider<LockTemplate> templates, ObjectProvider<MeterRegistry> registry) {
            return () -> registry.ifUnique(
                    found -> observe(templates, new LockMeters(found, new HoldAges(engines(templates)))));
        }

        @Bean
        LeaderConfiguration.RoleObserver lockonceLeaderGauges(ObjectProvider<MeterRegistry> registry) {
            return (election, role) ->
                    registry.ifUnique(found -> Gauge.builder("lockonce.leader", () -> election.isLeader(role) ? 1 : 0)
                            .description("1 while this instance leads the role")
                            .tag("role", role)
                            .register(found));
        }
    }
}

package io.lockonce.idempotent.internal.operations;

import io.lockonce.idempotent.internal.advice.ThreadContext;
import io.lockonce.idempotent.internal.engine.IdempotencyEngine;
import io.lockonce.idempotent.internal.engine.Observations;
import io.lockonce.idempotent.internal.engine.RecordStoreRegistry;
import io.lockonce.idempotent.internal.result.ResultFormats;
import io.lockonce.support.health.StoreProbe;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.observation.ObservationRegistry;
import java.util.Map;
import java.util.stream.Collectors;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Sets up metrics, the health check and the endpoint. It does not depend on the order of auto-configurations. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(IdempotencyEndpoint.EndpointProperties.class)
final class OperationsConfiguration {

    @Bean
    Observations lockonceIdempotencyObservations(ObjectProvider<ObservationRegistry> registries) {
        return new Observations(registries);
    }

    @Bean
    ThreadContext lockonceObservationContext(Observations observations) {
        return observations::capture;
    }

    @Bean
    StoreProbe lockonceIdempotencyProbe(RecordStoreRegistry stores) {
        return () -> stores.checks().entrySet().stream()
                .collect(Collectors.toMap(each -> "idempotency." + each.getKey(), Map.Entry::getValue));
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterBinder.class)
    static final class Meters {

        @Bean
        MeterBinder lockonceIdempotencyMeters(RecordStoreRegistry stores) {
            return registry -> {
                FunctionCounter.builder("lockonce.idempotent.leases.lost", stores, RecordStoreRegistry::leasesLost)
                        .description("Calls that lost their lease or their record while they ran")
                        .register(registry);
                FunctionCounter.builder(
                                "lockonce.idempotent.completions.retried",
                                stores,
                                RecordStoreRegistry::completionsRetried)
                        .description("Calls that had run, and could not be recorded at the first try")
                        .register(registry);
            };
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
    static final class Actuator {

        @Bean
        @ConditionalOnAvailableEndpoint
        IdempotencyEndpoint lockonceIdempotencyEndpoint(
                IdempotencyEngine engine, ResultFormats results, IdempotencyEndpoint.EndpointProperties properties) {
            return new IdempotencyEndpoint(engine, results, properties);
        }
    }
}

package io.lockonce.idempotent.internal.operations;

import io.lockonce.idempotent.internal.advice.IdempotencyAdviceConfiguration;
import io.lockonce.idempotent.internal.advice.ThreadContext;
import io.lockonce.idempotent.internal.engine.IdempotencyEngine;
import io.lockonce.idempotent.internal.engine.Observations;
import io.lockonce.idempotent.internal.engine.RecordStoreRegistry;
import io.lockonce.idempotent.internal.result.ResultFormats;
import io.lockonce.idempotent.internal.step.UnknownOutcomes;
import io.lockonce.idempotent.internal.store.RecordStoreProvider;
import io.lockonce.support.boot.StarterUsage;
import io.lockonce.support.health.StoreProbe;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.observation.ObservationRegistry;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Fallback;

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
    StoreProbe lockonceIdempotencyProbe(ConfigurableListableBeanFactory beans) {
        return () -> stores(beans).stream()
                .flatMap(stores -> stores.checks().entrySet().stream())
                .collect(Collectors.toMap(each -> "idempotency." + each.getKey(), Map.Entry::getValue));
    }

    /** Returns the registry if something has needed it. */
    private static Optional<RecordStoreRegistry> stores(ConfigurableListableBeanFactory beans) {
        return beans.containsSingleton(RecordStoreProvider.OWNER_BEAN)
                ? Optional.of(beans.getBean(RecordStoreProvider.OWNER_BEAN, RecordStoreRegistry.class))
                : Optional.empty();
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterBinder.class)
    static final class Meters {

        @Bean
        @Fallback
        MeterBinder lockonceIdempotencyMeters(
                ConfigurableListableBeanFactory beans,
                @Qualifier(IdempotencyAdviceConfiguration.USAGE) StarterUsage usage) {
            UnknownOutcomeGauges unknown = new UnknownOutcomeGauges(() -> stores(beans)
                    .map(RecordStoreRegistry::unknownOutcomes)
                    .orElseGet(() -> new UnknownOutcomes("", List::of)));
            return registry -> usage.whenInUse(() -> {
                counter("lockonce.idempotent.leases.lost", beans, RecordStoreRegistry::leasesLost)
                        .description("Calls that lost their lease or their record while they ran")
                        .register(registry);
                counter("lockonce.idempotent.completions.retried", beans, RecordStoreRegistry::completionsRetried)
                        .description("Calls that had run, and could not be recorded at the first try")
                        .register(registry);
                unknown.register(registry);
            });
        }

        private static FunctionCounter.Builder<?> counter(
                String name, ConfigurableListableBeanFactory beans, Function<RecordStoreRegistry, Long> count) {
            return FunctionCounter.builder(
                    name, beans, all -> stores(all).map(count).orElse(0L));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
    static final class Actuator {

        @Bean
        @ConditionalOnAvailableEndpoint
        IdempotencyEndpoint lockonceIdempotencyEndpoint(
                ConfigurableListableBeanFactory beans,
                @Qualifier(IdempotencyAdviceConfiguration.USAGE) StarterUsage usage,
                IdempotencyEndpoint.EndpointProperties properties) {
            return new IdempotencyEndpoint(
                    usage,
                    beans.getBeanProvider(IdempotencyEngine.class),
                    beans.getBeanProvider(RecordStoreRegistry.class),
                    beans.getBeanProvider(ResultFormats.class),
                    properties);
        }
    }
}

package io.lockonce.idempotent.internal.listener;

import io.lockonce.idempotent.internal.advice.EntryPoints;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;

/** Sets up what message listeners need. */
@AutoConfiguration
public final class IdempotencyListenerConfiguration {
    IdempotencyListenerConfiguration() {}

    @Bean
    EntryPoints lockonceRocketListeners() {
        return RocketMethod::recognise;
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(KafkaListener.class)
    static final class Kafka {
        @Bean
        KafkaMethods lockonceKafkaListeners(
                ObjectProvider<KafkaListenerEndpointRegistry> registries, Environment settings) {
            return new KafkaMethods(
                    registries,
                    settings.getProperty("lockonce.idempotent.kafka.require-dead-letters", Boolean.class, true));
        }
    }
}

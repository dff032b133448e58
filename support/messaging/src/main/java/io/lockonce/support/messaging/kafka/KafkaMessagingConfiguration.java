package io.lockonce.support.messaging.kafka;

import io.lockonce.support.messaging.Listeners;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;

/** Sets up what Kafka listeners need. */
@AutoConfiguration
@ConditionalOnClass(KafkaListener.class)
@EnableConfigurationProperties(KafkaMessagingConfiguration.ListenerProperties.class)
final class KafkaMessagingConfiguration {

    /**
     * Kafka listeners.
     *
     * @param requireDeadLetters Whether a listener with a state machine must have a retry or dead-letter topic. Turn it
     *     off only if your own error handler keeps the records that fail.
     */
    @ConfigurationProperties("lockonce.idempotent.kafka")
    record ListenerProperties(@DefaultValue("true") boolean requireDeadLetters) {}

    @Bean
    KafkaBroker lockonceKafkaListeners(
            ObjectProvider<KafkaListenerEndpointRegistry> registries,
            ObjectProvider<Listeners> listeners,
            ListenerProperties properties) {
        return new KafkaBroker(registries, listeners, properties.requireDeadLetters());
    }
}

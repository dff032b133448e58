package io.lockonce.support.messaging.kafka;

import io.lockonce.support.messaging.Listeners;
import io.lockonce.support.messaging.ShutdownWatcher;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.context.annotation.Role;
import org.springframework.kafka.annotation.KafkaListener;

/** Sets up what Kafka listeners need. */
@AutoConfiguration
@ConditionalOnClass(KafkaListener.class)
@EnableConfigurationProperties(KafkaListenerProperties.class)
@Import(ShutdownWatcher.class)
@ImportRuntimeHints(KafkaRuntimeHints.class)
final class KafkaMessagingConfiguration {

    @Bean
    KafkaBroker lockonceKafkaListeners(
            ConfigurableListableBeanFactory beans,
            ObjectProvider<Listeners> listeners,
            ObjectProvider<KafkaListenerProperties> properties) {
        return new KafkaBroker(beans, listeners, properties);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static KafkaContainerPostProcessor lockonceKafkaContainers(ConfigurableListableBeanFactory beans) {
        return new KafkaContainerPostProcessor(beans);
    }
}

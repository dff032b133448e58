package io.lockonce.support.messaging.kafka;

import io.lockonce.support.messaging.ContainerPostProcessor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.config.MethodKafkaListenerEndpoint;
import org.springframework.kafka.listener.MessageListenerContainer;

/** Tells {@link KafkaBroker} of each container of an endpoint registry, also after start-up. */
@SuppressWarnings("serial") // It is never serialised.
final class KafkaContainerPostProcessor extends ContainerPostProcessor {

    private final ConfigurableListableBeanFactory beans;

    KafkaContainerPostProcessor(ConfigurableListableBeanFactory beans) {
        super(KafkaListenerEndpointRegistry.class, beans);
        this.beans = beans;
    }

    @Override
    protected void prepare(Object candidate, @Nullable Object endpoint) {
        if (endpoint != null && candidate instanceof MessageListenerContainer container) {
            if (endpoint instanceof MethodKafkaListenerEndpoint<?, ?> annotated) {
                // Shows the broker the methods of a bean that is still being created.
                listenersOf(annotated.getBean(), null, method -> true, KafkaMethod.class);
            }
            beans.getBean(KafkaBroker.class).add(container);
        }
    }
}

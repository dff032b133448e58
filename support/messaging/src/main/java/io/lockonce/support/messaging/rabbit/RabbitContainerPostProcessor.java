package io.lockonce.support.messaging.rabbit;

import io.lockonce.support.messaging.ContainerPostProcessor;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer;
import org.springframework.amqp.rabbit.listener.MethodRabbitListenerEndpoint;
import org.springframework.amqp.rabbit.listener.RabbitListenerEndpointRegistry;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Prepares the containers that call an annotated listener, and no others. */
@SuppressWarnings("serial") // It is never serialised.
final class RabbitContainerPostProcessor extends ContainerPostProcessor {

    private final ConfigurableListableBeanFactory beans;

    RabbitContainerPostProcessor(ConfigurableListableBeanFactory beans) {
        super(RabbitListenerEndpointRegistry.class, beans);
        this.beans = beans;
    }

    @Override
    protected void prepare(Object candidate, @Nullable Object endpoint) {
        if (!(candidate instanceof AbstractMessageListenerContainer container)) {
            return;
        }
        List<RabbitMethod> methods = endpoint instanceof MethodRabbitListenerEndpoint annotated
                ? listenersOf(annotated.getBean(), annotated.getMethod(), RabbitMethod::isHandler, RabbitMethod.class)
                : listenersOf(container.getMessageListener(), null, RabbitMethod::isCallback, RabbitMethod.class);
        if (!methods.isEmpty()) {
            RabbitListenerProperties properties = beans.getBean(RabbitListenerProperties.class);
            new RabbitContainer(container, methods, new DeadLetters(beans, properties), properties).install();
        }
    }
}

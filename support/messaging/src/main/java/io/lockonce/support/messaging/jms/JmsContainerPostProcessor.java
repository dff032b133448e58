package io.lockonce.support.messaging.jms;

import io.lockonce.support.messaging.ContainerPostProcessor;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.jms.config.JmsListenerEndpointRegistry;
import org.springframework.jms.config.MethodJmsListenerEndpoint;
import org.springframework.jms.listener.AbstractMessageListenerContainer;

/** Prepares the containers that call an annotated listener, and no others. */
@SuppressWarnings("serial") // It is never serialised.
final class JmsContainerPostProcessor extends ContainerPostProcessor {

    JmsContainerPostProcessor(ConfigurableListableBeanFactory beans) {
        super(JmsListenerEndpointRegistry.class, beans);
    }

    @Override
    protected void prepare(Object candidate, @Nullable Object endpoint) {
        if (!(candidate instanceof AbstractMessageListenerContainer container)) {
            return;
        }
        List<JmsMethod> methods = endpoint instanceof MethodJmsListenerEndpoint annotated
                ? listenersOf(annotated.getBean(), annotated.getMethod(), method -> false, JmsMethod.class)
                : listenersOf(container.getMessageListener(), null, JmsMethod::isCallback, JmsMethod.class);
        if (!methods.isEmpty()) {
            new JmsContainer(container, methods, beans()).install();
        }
    }
}

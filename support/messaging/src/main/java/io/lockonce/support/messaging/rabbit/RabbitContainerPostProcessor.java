package io.lockonce.support.messaging.rabbit;

import io.lockonce.support.messaging.ContainerPostProcessor;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer;
import org.springframework.amqp.rabbit.listener.MethodRabbitListenerEndpoint;
import org.springframework.amqp.rabbit.listener.RabbitListenerEndpointRegistry;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextRefreshedEvent;

/** Prepares the containers that call an annotated listener, and no others. */
@SuppressWarnings("serial") // It is never serialised.
final class RabbitContainerPostProcessor extends ContainerPostProcessor
        implements ApplicationListener<ContextRefreshedEvent> {

    private final List<RabbitContainer> starting = new CopyOnWriteArrayList<>();
    private volatile boolean refreshed;

    RabbitContainerPostProcessor(ConfigurableListableBeanFactory beans) {
        super(RabbitListenerEndpointRegistry.class, beans);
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
            RabbitContainer prepared = new RabbitContainer(container, methods, beans());
            prepared.install();
            if (refreshed) {
                prepared.checkPermission();
            } else {
                starting.add(prepared);
            }
        }
    }

    /** Connects no sooner than the containers do, since the first connection declares the application's queues. */
    @Override
    public void onApplicationEvent(ContextRefreshedEvent event) {
        if (event.getApplicationContext().getAutowireCapableBeanFactory().equals(beans())) {
            refreshed = true;
            starting.stream().filter(each -> !each.isStopping()).forEach(RabbitContainer::checkPermission);
            starting.clear();
        }
    }
}

package io.lockonce.support.messaging.rocketmq;

import io.lockonce.support.messaging.Broker;
import io.lockonce.support.messaging.Listener;
import io.lockonce.support.messaging.ListenerMethod;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.springframework.beans.factory.config.DestructionAwareBeanPostProcessor;

/**
 * Recognises the classic client's listeners, and finds their consumers among the beans. Each pair is checked as soon
 * as both are known, so that a consumer which is registered after start-up is checked too.
 */
final class ClassicBroker implements Broker, DestructionAwareBeanPostProcessor {

    private final List<ClassicConsumer> consumers = new CopyOnWriteArrayList<>();
    private final List<ListenerMethod> methods = new CopyOnWriteArrayList<>();

    @Override
    public Optional<Listener> recognise(ListenerMethod method) {
        if (!ClassicMethod.isListener(method.advised())) {
            return Optional.empty();
        }
        methods.add(method);
        consumers.forEach(consumer -> consumer.check(method));
        return Optional.of(new ClassicMethod(method, consumers));
    }

    void add(ClassicConsumer consumer) {
        consumers.add(consumer);
        methods.forEach(consumer::check);
    }

    void remove(DefaultMQPushConsumer client) {
        consumers.removeIf(consumer -> consumer.uses(client));
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof DefaultMQPushConsumer client) {
            add(new ClassicConsumer(client, client::getMessageListener, message -> message));
        }
        return bean;
    }

    @Override
    public boolean requiresDestruction(Object bean) {
        return bean instanceof DefaultMQPushConsumer;
    }

    @Override
    public void postProcessBeforeDestruction(Object bean, String name) {
        remove((DefaultMQPushConsumer) bean);
    }
}

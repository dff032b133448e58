package io.lockonce.support.messaging.rocketmq;

import io.lockonce.support.advice.AnnotationAdvisor;
import java.util.stream.Stream;
import org.apache.rocketmq.spring.support.DefaultRocketMQListenerContainer;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.config.DestructionAwareBeanPostProcessor;

/** Makes the consumers in the Spring starter's containers known, if their listeners have a Lockonce annotation. */
final class StarterContainerRegistrar implements DestructionAwareBeanPostProcessor {

    private final ClassicBroker broker;

    StarterContainerRegistrar(ClassicBroker broker) {
        this.broker = broker;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof DefaultRocketMQListenerContainer container) {
            Object listener = container.getRocketMQListener() != null
                    ? container.getRocketMQListener()
                    : container.getRocketMQReplyListener();
            if (isAdvised(listener)) {
                ClassicConsumer consumer = new ClassicConsumer(container.getConsumer(), () -> listener);
                consumer.trackMessages();
                broker.add(consumer);
            }
        }
        return bean;
    }

    @Override
    public boolean requiresDestruction(Object bean) {
        return bean instanceof DefaultRocketMQListenerContainer;
    }

    @Override
    public void postProcessBeforeDestruction(Object bean, String name) {
        broker.remove(((DefaultRocketMQListenerContainer) bean).getConsumer());
    }

    private static boolean isAdvised(@Nullable Object bean) {
        return bean instanceof Advised proxy
                && (Stream.of(proxy.getAdvisors()).anyMatch(AnnotationAdvisor.class::isInstance)
                        || isAdvised(AopProxyUtils.getSingletonTarget(proxy)));
    }
}

package io.lockonce.support.messaging.rocketmq;

import io.lockonce.support.SetupException;
import io.lockonce.support.advice.AnnotationAdvisor;
import java.lang.reflect.Method;
import java.util.stream.Stream;
import org.apache.rocketmq.common.message.MessageExt;
import org.apache.rocketmq.spring.support.DefaultRocketMQListenerContainer;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.config.DestructionAwareBeanPostProcessor;
import org.springframework.util.ReflectionUtils;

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
                // The listener takes one message anyway, and a failure would repeat the others of its batch.
                container.getConsumer().setConsumeMessageBatchMaxSize(1);
                Method convert = converter();
                ClassicConsumer consumer = new ClassicConsumer(
                        container.getConsumer(),
                        () -> listener,
                        message -> ReflectionUtils.invokeMethod(convert, container, message));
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

    /** Returns the private method that makes a listener's argument, which a second try needs anew. */
    private static Method converter() {
        Method method = ReflectionUtils.findMethod(
                DefaultRocketMQListenerContainer.class, "doConvertMessage", MessageExt.class);
        if (method == null) {
            throw new SetupException(
                    "This version of RocketMQ's Spring starter cannot convert a message again for a second try.",
                    "Use version 2.3 of the starter.");
        }
        ReflectionUtils.makeAccessible(method);
        return method;
    }

    private static boolean isAdvised(@Nullable Object bean) {
        return bean instanceof Advised proxy
                && (Stream.of(proxy.getAdvisors()).anyMatch(AnnotationAdvisor.class::isInstance)
                        || isAdvised(AopProxyUtils.getSingletonTarget(proxy)));
    }
}

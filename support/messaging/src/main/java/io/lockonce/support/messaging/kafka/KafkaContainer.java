package io.lockonce.support.messaging.kafka;

import io.lockonce.support.advice.AdvisedMethod;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.kafka.annotation.KafkaHandler;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.AfterRollbackProcessor;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DelegatingMessageListener;
import org.springframework.kafka.listener.FailedRecordProcessor;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.listener.adapter.BatchMessagingMessageListenerAdapter;
import org.springframework.kafka.listener.adapter.HandlerAdapter;
import org.springframework.kafka.listener.adapter.MessagingMessageListenerAdapter;
import org.springframework.messaging.handler.invocation.InvocableHandlerMethod;
import org.springframework.util.ClassUtils;

/** What Lockonce needs to know of a listener container. Spring Kafka has no getters for some of it. */
record KafkaContainer(KafkaListenerEndpointRegistry registry, MessageListenerContainer container) {
    @Nullable
    String group() {
        return container.getGroupId();
    }

    /** A retry topic is read in a group of its own, but its records are the main group's. */
    @Nullable
    String mainGroup() {
        String id = container.getMainListenerId();
        MessageListenerContainer main = id == null ? null : registry.getListenerContainer(id);
        return main == null ? group() : main.getGroupId();
    }

    boolean acknowledgesByHand() {
        return container.getContainerProperties().getAckMode().name().startsWith("MANUAL");
    }

    boolean usesConsumerGroup() {
        return container instanceof AbstractMessageListenerContainer;
    }

    boolean calls(AdvisedMethod method) {
        if (!(listener() instanceof MessagingMessageListenerAdapter<?, ?> adapter)
                || !(field(adapter, "handlerMethod") instanceof HandlerAdapter handler)
                || ClassUtils.getUserClass(AopProxyUtils.ultimateTargetClass(handler.getBean()))
                        != method.beanClass()) {
            return false;
        }
        return field(handler, "invokerHandlerMethod") instanceof InvocableHandlerMethod one
                ? AopUtils.getMostSpecificMethod(one.getMethod(), method.beanClass())
                        .equals(method.method())
                : AnnotatedElementUtils.hasAnnotation(method.method(), KafkaHandler.class);
    }

    boolean isBatch() {
        return listener() instanceof BatchMessagingMessageListenerAdapter<?, ?> batch
                && field(batch, "batchToRecordAdapter") == null;
    }

    /** Tells whether a record that keeps failing goes to another topic, as it also does with retry topics. */
    boolean keepsFailedRecords() {
        AbstractMessageListenerContainer<?, ?> settings = (AbstractMessageListenerContainer<?, ?>) container;
        Object handler = settings.getCommonErrorHandler() != null ? settings.getCommonErrorHandler() : afterRollback();
        if (handler instanceof AfterRollbackProcessor<?, ?> processor
                && isBatch()
                && !(container.getContainerProperties().isBatchRecoverAfterRollback()
                        && processor.isProcessInTransaction())) {
            return false;
        }
        return handler instanceof FailedRecordProcessor
                && field(handler, "failureTracker.recoverer") instanceof DeadLetterPublishingRecoverer;
    }

    /** Returns what deals with failures if the container runs transactions, or else null. */
    @Nullable
    Object afterRollback() {
        ContainerProperties properties = container.getContainerProperties();
        boolean transactional =
                properties.getKafkaAwareTransactionManager() != null || field(properties, "transactionManager") != null;
        return transactional ? ((AbstractMessageListenerContainer<?, ?>) container).getAfterRollbackProcessor() : null;
    }

    private @Nullable Object listener() {
        Object listener = container.getContainerProperties().getMessageListener();
        while (listener instanceof DelegatingMessageListener<?> wrapper) {
            listener = wrapper.getDelegate();
        }
        return listener;
    }

    private static @Nullable Object field(Object of, String path) {
        return new DirectFieldAccessor(of).getPropertyValue(path);
    }
}

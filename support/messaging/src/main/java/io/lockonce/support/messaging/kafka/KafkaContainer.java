package io.lockonce.support.messaging.kafka;

import io.lockonce.support.advice.AdvisedMethod;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.kafka.annotation.KafkaHandler;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.AfterRollbackProcessor;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DelegatingMessageListener;
import org.springframework.kafka.listener.FailedRecordProcessor;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.listener.adapter.BatchMessagingMessageListenerAdapter;
import org.springframework.kafka.listener.adapter.DefaultBatchToRecordAdapter;
import org.springframework.kafka.listener.adapter.HandlerAdapter;
import org.springframework.kafka.listener.adapter.KafkaBackoffAwareMessageListenerAdapter;
import org.springframework.kafka.listener.adapter.MessagingMessageListenerAdapter;
import org.springframework.kafka.transaction.KafkaAwareTransactionManager;
import org.springframework.messaging.handler.invocation.InvocableHandlerMethod;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * What Lockonce needs to know of a listener container. Spring Kafka has no getters for some of it. Those fields are
 * first read when the container is prepared, so a version that lacks one fails there.
 */
record KafkaContainer(MessageListenerContainer container, BeanFactory beans) {
    private static final long DEFAULT_MAX_POLL_INTERVAL_MILLIS = 300_000;

    @Nullable
    String group() {
        return container.getGroupId();
    }

    /** A retry topic is read in a group of its own, but its records are the main group's. */
    @Nullable
    String mainGroup() {
        String id = container.getMainListenerId();
        return id == null
                ? group()
                : beans.getBeanProvider(KafkaListenerEndpointRegistry.class).stream()
                        .map(registry -> registry.getListenerContainer(id))
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElse(container)
                        .getGroupId();
    }

    boolean acknowledgesByHand() {
        return container.getContainerProperties().getAckMode().name().startsWith("MANUAL");
    }

    boolean usesConsumerGroup() {
        return container instanceof AbstractMessageListenerContainer;
    }

    boolean announcesItsStart() {
        return usesConsumerGroup() && settings().getApplicationEventPublisher() != null;
    }

    /** Returns the container, which must {@link #usesConsumerGroup use a consumer group}. */
    AbstractMessageListenerContainer<?, ?> settings() {
        return (AbstractMessageListenerContainer<?, ?>) container;
    }

    boolean calls(AdvisedMethod method) {
        if (!(adapter() instanceof MessagingMessageListenerAdapter<?, ?> adapter)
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

    /** Tells whether the method gets whole batches. */
    boolean isBatch() {
        return adapter() instanceof BatchMessagingMessageListenerAdapter && batchToRecordAdapter() == null;
    }

    /** Returns what calls the method for each record of a batch, and catches its exceptions, or null. */
    @Nullable
    Object batchToRecordAdapter() {
        return adapter() instanceof BatchMessagingMessageListenerAdapter<?, ?> batch
                ? field(batch, "batchToRecordAdapter")
                : null;
    }

    boolean adapterPublishesDeadLetters() {
        return batchToRecordAdapter() instanceof DefaultBatchToRecordAdapter<?, ?> adapter
                && field(adapter, "recoverer") instanceof DeadLetterPublishingRecoverer;
    }

    /** Tells whether the listener's annotation names an {@code errorHandler}. */
    boolean hasListenerErrorHandler() {
        return adapter() instanceof MessagingMessageListenerAdapter<?, ?> adapter
                && field(adapter, "errorHandler") != null;
    }

    boolean maySwallowFailures() {
        return hasListenerErrorHandler() || batchToRecordAdapter() != null;
    }

    /** Returns the application's error handler or after-rollback processor, whichever deals with failures, or null. */
    @Nullable
    Object errorHandler() {
        Object handler = settings().getCommonErrorHandler();
        return handler == null && isTransactional() ? settings().getAfterRollbackProcessor() : handler;
    }

    /** Tells whether a record that keeps failing goes to another topic, as it also does with {@link RetryTopics}. */
    boolean publishesFailedRecords() {
        Object handler = errorHandler();
        if (handler instanceof AfterRollbackProcessor<?, ?> processor
                && adapter() instanceof BatchMessagingMessageListenerAdapter
                && !(container.getContainerProperties().isBatchRecoverAfterRollback()
                        && processor.isProcessInTransaction())) {
            return false;
        }
        return handler instanceof FailedRecordProcessor
                && field(handler, "failureTracker.recoverer") instanceof DeadLetterPublishingRecoverer;
    }

    boolean isTransactional() {
        return transactionManager() != null;
    }

    boolean runsKafkaTransactions() {
        return transactionManager() instanceof KafkaAwareTransactionManager;
    }

    /** Returns how long the consumer may go without polling before its group throws it out. */
    long maxPollIntervalMillis() {
        return consumerSetting(ConsumerConfig.MAX_POLL_INTERVAL_MS_CONFIG)
                .map(Long::valueOf)
                .orElse(DEFAULT_MAX_POLL_INTERVAL_MILLIS);
    }

    Optional<String> consumerSetting(String name) {
        Properties own = container.getContainerProperties().getKafkaConsumerProperties();
        return Optional.ofNullable(own.get(name))
                .or(() -> Optional.ofNullable(own.getProperty(name)))
                .or(() -> Optional.ofNullable(
                        consumerFactory().getConfigurationProperties().get(name)))
                .map(value -> value.toString().strip());
    }

    ConsumerFactory<?, ?> consumerFactory() {
        return (ConsumerFactory<?, ?>) required(container, "consumerFactory");
    }

    /** Returns the lock that a thread holds while it starts the container, and so while it makes its consumers. */
    ReentrantLock lifecycleLock() {
        return (ReentrantLock) required(container, "lifecycleLock");
    }

    boolean hasRetryTopics() {
        return listeners().anyMatch(KafkaBackoffAwareMessageListenerAdapter.class::isInstance);
    }

    /** Fails on a version that lacks what {@link #expectNoAcknowledgementOf} needs, which exists only once it runs. */
    void checkAsyncAcks() {
        if (container.getContainerProperties().isAsyncAcks()) {
            checkAsyncAcks(KafkaMessageListenerContainer.class);
        }
    }

    static void checkAsyncAcks(Class<?> containerType) {
        Field consumer = ReflectionUtils.findField(containerType, "listenerConsumer");
        Assert.state(
                consumer != null && ReflectionUtils.findField(consumer.getType(), "offsetsInThisBatch") != null,
                "Lockonce does not support asyncAcks on this version of Spring Kafka. Turn asyncAcks off.");
    }

    /**
     * Stops a container with {@code asyncAcks} from waiting for the acknowledgement of records that it will read again.
     * Spring Kafka 3 would otherwise stay paused for ever.
     */
    void expectNoAcknowledgementOf(Iterable<?> records) {
        if (!container.getContainerProperties().isAsyncAcks()) {
            return;
        }
        for (Object record : records) {
            ConsumerRecord<?, ?> again = (ConsumerRecord<?, ?>) record;
            if (!(container.getContainerFor(again.topic(), again.partition())
                    instanceof KafkaMessageListenerContainer<?, ?> owner)) {
                continue;
            }
            Object consumer = required(owner, "listenerConsumer");
            synchronized (consumer) {
                if (field(consumer, "offsetsInThisBatch") instanceof Map<?, ?> awaited
                        && awaited.get(new TopicPartition(again.topic(), again.partition()))
                                instanceof List<?> offsets) {
                    offsets.remove(Long.valueOf(again.offset()));
                    awaited.values().remove(List.of());
                }
            }
        }
    }

    private @Nullable Object transactionManager() {
        ContainerProperties properties = container.getContainerProperties();
        Object manager = properties.getKafkaAwareTransactionManager();
        return manager != null ? manager : field(properties, "transactionManager");
    }

    /** Returns the innermost listener, which converts a record and calls the method. */
    @Nullable
    Object adapter() {
        return listeners().reduce((outer, inner) -> inner).orElse(null);
    }

    /** Returns the container's listener, and then each that it wraps. */
    private Stream<Object> listeners() {
        return Stream.iterate(
                container.getContainerProperties().getMessageListener(),
                Objects::nonNull,
                listener -> listener instanceof DelegatingMessageListener<?> wrapper ? wrapper.getDelegate() : null);
    }

    static Object required(Object of, String path) {
        return Objects.requireNonNull(field(of, path));
    }

    static @Nullable Object field(Object of, String path) {
        return new DirectFieldAccessor(of).getPropertyValue(path);
    }
}

package io.lockonce.support.messaging.kafka;

import static java.util.Map.entry;

import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.TypeReference;
import org.springframework.kafka.config.KafkaListenerContainerFactory;
import org.springframework.kafka.listener.AfterRollbackProcessor;
import org.springframework.kafka.listener.CommonErrorHandler;
import org.springframework.kafka.listener.DeliveryAttemptAware;

/** What a native image must keep: the fields that {@link KafkaContainer} reads, and the proxies around a container. */
final class KafkaRuntimeHints implements RuntimeHintsRegistrar {

    private static final String PACKAGE = "org.springframework.kafka.listener.";
    private static final Map<String, List<String>> FIELDS = Map.ofEntries(
            entry("AbstractMessageListenerContainer", List.of("consumerFactory", "lifecycleLock")),
            entry("ContainerProperties", List.of("transactionManager")),
            entry("FailedRecordProcessor", List.of("failureTracker")),
            entry("FailedRecordTracker", List.of("recoverer")),
            entry("KafkaMessageListenerContainer", List.of("listenerConsumer")),
            entry("KafkaMessageListenerContainer$ListenerConsumer", List.of("offsetsInThisBatch")),
            entry("adapter.AbstractFilteringMessageListener", List.of("recordFilterStrategy")),
            entry("adapter.BatchMessagingMessageListenerAdapter", List.of("batchToRecordAdapter")),
            entry("adapter.DefaultBatchToRecordAdapter", List.of("recoverer")),
            entry("adapter.FilteringBatchMessageListenerAdapter", List.of("ackDiscarded")),
            entry("adapter.HandlerAdapter", List.of("invokerHandlerMethod", "delegatingHandler")),
            entry("adapter.MessagingMessageListenerAdapter", List.of("handlerMethod", "errorHandler")));
    private static final List<List<Class<?>>> PROXIES = List.of(
            List.of(AfterRollbackProcessor.class),
            List.of(AfterRollbackProcessor.class, DeliveryAttemptAware.class),
            List.of(CommonErrorHandler.class, DeliveryAttemptAware.class),
            List.of(Consumer.class),
            List.of(KafkaListenerContainerFactory.class));

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        FIELDS.forEach((owner, fields) -> hints.reflection()
                .registerType(TypeReference.of(PACKAGE + owner), type -> fields.forEach(type::withField)));
        for (List<Class<?>> types : PROXIES) {
            hints.proxies().registerJdkProxy(AopProxyUtils.completeJdkProxyInterfaces(types.toArray(Class<?>[]::new)));
            types.forEach(type -> hints.reflection().registerType(type, MemberCategory.INVOKE_PUBLIC_METHODS));
        }
    }
}

package io.lockonce.support.messaging.kafka;

import io.lockonce.support.SetupException;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.messaging.Delivery;
import io.lockonce.support.messaging.Listener;
import io.lockonce.support.messaging.ListenerMethod;
import io.lockonce.support.messaging.Messages;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.core.MethodParameter;
import org.springframework.kafka.annotation.RetryableTopic;
import org.springframework.kafka.listener.adapter.ConsumerRecordMetadata;
import org.springframework.kafka.retrytopic.DltStrategy;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.kafka.support.KafkaUtils;

/** A method that Spring Kafka calls. */
final class KafkaMethod implements Listener {
    private static final List<Class<?>> ENVELOPE =
            List.of(Acknowledgment.class, Consumer.class, ConsumerRecordMetadata.class);
    private static final List<Class<?>> IN_A_BATCH =
            List.of(List.class, Acknowledgment.class, Consumer.class, String.class);

    private final AdvisedMethod method;
    private final ListenerMethod listener;
    private final Supplier<List<KafkaContainer>> all;
    private final Map<String, KafkaContainer> byGroup = new ConcurrentHashMap<>();

    KafkaMethod(ListenerMethod listener, Supplier<List<KafkaContainer>> all) {
        this.listener = listener;
        method = listener.advised();
        this.all = all;
    }

    /**
     * Checks the method against its containers, before they start.
     *
     * @throws SetupException if a record could be lost
     */
    void check(boolean requireDeadLetters) {
        for (KafkaContainer container : containers()) {
            if (!container.usesConsumerGroup()) {
                throw listener.refuse("listens in a share group, which is not supported.", "Use a consumer group.");
            }
            Class<?>[] types = method.method().getParameterTypes();
            if (container.isBatch()
                    && listener.singleMessages()
                    && !(method.returnType().toClass() == void.class
                            && List.of(types).contains(List.class)
                            && IN_A_BATCH.containsAll(List.of(types)))) {
                throw listener.refuse(
                        "takes a batch in a form that cannot be split into its records.",
                        "Make it void, and take the payloads, records or headers as Lists.");
            }
            if (listener.singleMessages()
                    && container.acknowledgesByHand()
                    && !List.of(types).contains(Acknowledgment.class)) {
                throw listener.refuse(
                        "acknowledges by hand, but has no parameter through which a duplicate could be acknowledged.",
                        "Add an Acknowledgment parameter, and use that instead of the header.");
            }
            boolean discards = method.annotation(RetryableTopic.class)
                    .filter(retries -> retries.dltStrategy() == DltStrategy.NO_DLT)
                    .isPresent();
            if (requireDeadLetters && listener.ordering() != null && (discards || !container.keepsFailedRecords())) {
                throw method.refuse(
                        listener.ordering(),
                        "listens to Kafka with no dead-letter topic in the end, so an early event would be dropped.",
                        TransientErrorRetrier.HOW_TO_KEEP);
            }
        }
    }

    @Override
    public boolean isPayload(MethodParameter parameter) {
        return Messages.isPayload(parameter, ENVELOPE);
    }

    @Override
    public @Nullable Object bodyOf(@Nullable Object argument) {
        return argument instanceof ConsumerRecord<?, ?> record ? record.value() : Messages.payloadOf(argument);
    }

    @Override
    public Delivery open(ProxyMethodInvocation call) {
        KafkaContainer container = current();
        return new KafkaDelivery(
                call,
                container == null ? KafkaUtils.getConsumerGroupId() : container.mainGroup(),
                container != null && container.isBatch(),
                listener.singleMessages());
    }

    /** Returns the container that is calling. A call from elsewhere, such as a test, counts as the first one's. */
    private @Nullable KafkaContainer current() {
        return byGroup.computeIfAbsent(
                String.valueOf(KafkaUtils.getConsumerGroupId()),
                group -> containers().stream()
                        .min(Comparator.comparing((KafkaContainer each) -> !group.equals(each.group()))
                                .thenComparing(each -> String.valueOf(each.mainGroup())))
                        .orElse(null));
    }

    private List<KafkaContainer> containers() {
        return all.get().stream().filter(each -> each.calls(method)).toList();
    }
}

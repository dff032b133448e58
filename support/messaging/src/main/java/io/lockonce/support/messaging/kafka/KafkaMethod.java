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
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.core.MethodParameter;
import org.springframework.kafka.listener.ConsumerSeekAware;
import org.springframework.kafka.listener.adapter.ConsumerRecordMetadata;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.kafka.support.KafkaUtils;
import org.springframework.messaging.handler.annotation.SendTo;

/** A method that Spring Kafka calls. */
final class KafkaMethod implements Listener {
    private static final List<Class<?>> ENVELOPE =
            List.of(Acknowledgment.class, Consumer.class, ConsumerRecordMetadata.class);
    private static final List<Class<?>> IN_A_BATCH =
            List.of(List.class, Acknowledgment.class, Consumer.class, String.class);

    private final AdvisedMethod method;
    private final ListenerMethod listener;
    private final Supplier<List<KafkaContainer>> all;
    private final KafkaListenerProperties properties;
    private final Map<String, Caller> byGroup = new ConcurrentHashMap<>();

    /** What each call needs to know of its container, which is too slow to look up each time. */
    record Caller(@Nullable String mainGroup, boolean batch) {}

    KafkaMethod(ListenerMethod listener, Supplier<List<KafkaContainer>> all, KafkaListenerProperties properties) {
        this.listener = listener;
        method = listener.advised();
        this.all = all;
        this.properties = properties;
    }

    ListenerMethod listener() {
        return listener;
    }

    /** Tells whether the annotation's {@code errorHandler} can answer for a failed record. */
    boolean sendsReplies() {
        return method.isAnnotated(SendTo.class.getName());
    }

    /** Tells whether the method has no way to return without a reply. */
    boolean alwaysReplies() {
        Class<?> result = method.method().getReturnType();
        return sendsReplies() && result.isPrimitive() && result != void.class;
    }

    /** Tells whether the bean may move its consumers to offsets that it keeps itself. */
    boolean seeks() {
        return ConsumerSeekAware.class.isAssignableFrom(method.beanClass());
    }

    boolean isCalledBy(KafkaContainer container) {
        return container.calls(method);
    }

    /**
     * Checks the method against one of its containers, before that starts.
     *
     * @throws SetupException if a record could be lost
     */
    void check(KafkaContainer container) {
        byGroup.clear();
        if (!container.usesConsumerGroup()) {
            throw listener.refuse("listens in a share group, which is not supported.", "Use a consumer group.");
        }
        List<Class<?>> types = List.of(method.method().getParameterTypes());
        if (container.isBatch()
                && listener.singleMessages()
                && !(method.returnType().toClass() == void.class
                        && types.contains(List.class)
                        && IN_A_BATCH.containsAll(types))) {
            throw listener.refuse(
                    "takes a batch in a form that cannot be split into its records.",
                    "Make it void, and take the payloads, records or headers as Lists.");
        }
        if ((container.isBatch() ? listener.singleMessages() : container.batchToRecordAdapter() != null)
                && container.isTransactional()
                && container.publishesFailedRecords()) {
            throw listener.refuse(
                    "handles a batch record by record in the container's transaction, so one bad record would make"
                            + " dead letters of the good ones too.",
                    "Have the container deliver one record at a time, and take that instead of a List.");
        }
        if (listener.idempotent()) {
            checkDuplicates(container, types);
        }
        if (properties.requireDeadLetters()
                && listener.ordering() != null
                && (!container.publishesFailedRecords()
                        || RetryTopics.withoutDeadLetters(container).isPresent())) {
            throw method.refuse(
                    listener.ordering(),
                    "listens to Kafka with no dead-letter topic in the end, so an early event would be dropped.",
                    HoldingErrorHandler.HOW_TO_KEEP);
        }
    }

    /** A duplicate does not run the method, so it neither acknowledges nor sends. */
    private void checkDuplicates(KafkaContainer container, List<Class<?>> types) {
        if (container.acknowledgesByHand() && !types.contains(Acknowledgment.class)) {
            throw listener.refuse(
                    "acknowledges by hand, but has no parameter through which a duplicate could be acknowledged.",
                    "Add an Acknowledgment parameter, and use that instead of the header.");
        }
        if (container.runsKafkaTransactions()
                && !properties.consumeOnlyGroups().contains(String.valueOf(container.mainGroup()))) {
            throw listener.refuse(
                    "runs in a Kafka transaction, which commits after the database's. If that commit failed, the record"
                            + " would come again as a duplicate, and what the listener sent would be lost.",
                    "Send through an outbox table. If the listener sends nothing, add " + container.mainGroup()
                            + " to lockonce.idempotent.kafka.consume-only-groups.");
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
        String group = KafkaUtils.getConsumerGroupId();
        Caller caller = byGroup.computeIfAbsent(String.valueOf(group), this::callerIn);
        return new KafkaDelivery(call, this, caller == null ? new Caller(group, false) : caller);
    }

    /** Tells whether one of its registered containers is calling on this thread. */
    boolean isCalledByItsContainer() {
        String group = KafkaUtils.getConsumerGroupId();
        return containers().anyMatch(each -> Objects.equals(each.group(), group));
    }

    /** A call from elsewhere, such as a test, counts as the first container's. */
    private @Nullable Caller callerIn(String group) {
        return containers()
                .min(Comparator.comparing((KafkaContainer each) -> !group.equals(each.group()))
                        .thenComparing(each -> String.valueOf(each.mainGroup())))
                .map(container -> new Caller(container.mainGroup(), container.isBatch()))
                .orElse(null);
    }

    private Stream<KafkaContainer> containers() {
        return all.get().stream().filter(this::isCalledBy);
    }
}

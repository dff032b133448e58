package io.lockonce.idempotent.internal.listener.kafka;

import io.lockonce.idempotent.IdempotentTransition;
import io.lockonce.idempotent.internal.advice.EntryPoint;
import io.lockonce.idempotent.internal.listener.MessageBatch;
import io.lockonce.support.SetupException;
import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.transaction.TransactionTracker;
import java.lang.annotation.Annotation;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.core.MethodParameter;
import org.springframework.kafka.annotation.RetryableTopic;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.listener.adapter.ConsumerRecordMetadata;
import org.springframework.kafka.retrytopic.DltStrategy;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.kafka.support.KafkaUtils;
import org.springframework.messaging.Message;
import org.springframework.messaging.MessageHeaders;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.messaging.handler.annotation.Headers;
import org.springframework.messaging.support.MessageHeaderAccessor;

/** A method that Spring Kafka calls. */
final class KafkaMethod implements EntryPoint {
    private static final List<Class<?>> ENVELOPE = List.of(
            Acknowledgment.class,
            Consumer.class,
            MessageHeaders.class,
            MessageHeaderAccessor.class,
            ConsumerRecordMetadata.class);
    private static final List<Class<?>> IN_A_BATCH =
            List.of(List.class, Acknowledgment.class, Consumer.class, String.class);

    private final AdvisedMethod method;
    private final Class<? extends Annotation> annotation;
    private final Supplier<List<KafkaContainer>> all;
    private final Map<String, KafkaContainer> byGroup = new ConcurrentHashMap<>();

    KafkaMethod(AdvisedMethod method, Class<? extends Annotation> annotation, Supplier<List<KafkaContainer>> all) {
        this.method = method;
        this.annotation = annotation;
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
                throw method.refuse(
                        annotation, "listens in a share group, which is not supported.", "Use a consumer group.");
            }
            Class<?>[] types = method.method().getParameterTypes();
            if (container.isBatch()
                    && !(method.returnType().toClass() == void.class
                            && List.of(types).contains(List.class)
                            && IN_A_BATCH.containsAll(List.of(types)))) {
                throw method.refuse(
                        annotation,
                        "takes a batch in a form that cannot be split into its records.",
                        "Make it void, and take the payloads, records or headers as Lists.");
            }
            if (container.acknowledgesByHand() && !List.of(types).contains(Acknowledgment.class)) {
                throw method.refuse(
                        annotation,
                        "acknowledges by hand, but has no parameter through which a duplicate could be acknowledged.",
                        "Add an Acknowledgment parameter, and use that instead of the header.");
            }
            boolean discards = method.annotation(RetryableTopic.class)
                    .filter(retries -> retries.dltStrategy() == DltStrategy.NO_DLT)
                    .isPresent();
            if (requireDeadLetters
                    && method.annotation(IdempotentTransition.class).isPresent()
                    && (discards || !container.keepsFailedRecords())) {
                throw method.refuse(
                        IdempotentTransition.class,
                        "listens to Kafka with no dead-letter topic in the end, so an early event would be dropped.",
                        TransientErrorRetrier.HOW_TO_KEEP);
            }
        }
    }

    @Override
    public boolean isPayload(MethodParameter parameter) {
        return !parameter.hasParameterAnnotation(Header.class)
                && !parameter.hasParameterAnnotation(Headers.class)
                && ENVELOPE.stream().noneMatch(type -> type.isAssignableFrom(parameter.getParameterType()));
    }

    @Override
    public @Nullable Object payloadOf(@Nullable Object argument) {
        if (argument instanceof List<?> parts) {
            return parts.stream().map(this::payloadOf).toList();
        }
        if (argument instanceof Message<?> message) {
            return message.getPayload();
        }
        return argument instanceof ConsumerRecord<?, ?> record ? record.value() : argument;
    }

    @Override
    public @Nullable Object invoke(ProxyMethodInvocation invocation, Steps steps) throws Throwable {
        KafkaContainer container = current();
        String group = container == null ? KafkaUtils.getConsumerGroupId() : container.mainGroup();
        int position = List.of(method.method().getParameterTypes()).indexOf(Acknowledgment.class);
        Optional<Acknowledgment> real = Optional.ofNullable(
                position < 0 ? null : (Acknowledgment) invocation.getArguments()[position]);
        if (container == null || !container.isBatch()) {
            KafkaDelivery delivery = new KafkaDelivery(group, () -> real.ifPresent(Acknowledgment::acknowledge));
            ProxyMethodInvocation call = (ProxyMethodInvocation) invocation.invocableClone();
            real.ifPresent(any -> call.getArguments()[position] = delivery);
            Object result = steps.run(call, delivery);
            real.ifPresent(it -> delivery.redelivery().ifPresent(it::nack));
            return result;
        }
        MessageBatch batch = new MessageBatch(invocation);
        int size = batch.size();
        if (size == 0) {
            real.ifPresent(Acknowledgment::acknowledge);
        }
        AtomicInteger unacknowledged = new AtomicInteger(size);
        for (int i = 0; i < size; i++) {
            KafkaDelivery delivery = new KafkaDelivery(group, () -> {
                if (unacknowledged.decrementAndGet() == 0) {
                    real.ifPresent(Acknowledgment::acknowledge);
                }
            });
            ProxyMethodInvocation call = batch.only(i);
            real.ifPresent(any -> call.getArguments()[position] = delivery);
            ConsumerRecord<?, ?> record = recordIn(call);
            try {
                steps.run(call, delivery);
            } catch (Exception e) {
                if (TransactionTracker.inTransaction()) {
                    // The records before it roll back too, so their offsets must not be committed.
                    throw e;
                }
                // A record filter changes the positions, so name the record itself if possible.
                throw record == null
                        ? new BatchListenerFailedException("A record of the batch failed", e, i)
                        : new BatchListenerFailedException("A record of the batch failed", e, record);
            }
            if (delivery.redelivery().isPresent()) {
                real.orElseThrow().nack(i, delivery.redelivery().get());
                break;
            }
        }
        return null;
    }

    private static @Nullable ConsumerRecord<?, ?> recordIn(ProxyMethodInvocation call) {
        for (Object argument : call.getArguments()) {
            if (argument instanceof List<?> one && one.get(0) instanceof ConsumerRecord<?, ?> record) {
                return record;
            }
        }
        return null;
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

package io.lockonce.support.messaging.stream;

import io.lockonce.support.advice.Supertypes;
import io.lockonce.support.messaging.kafka.HoldingErrorHandler;
import io.lockonce.support.messaging.kafka.PostponingConsumer;
import io.lockonce.support.messaging.kafka.PostponingSetup;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.ImmediateRequeueAmqpException;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.cloud.stream.binder.ExtendedPropertiesBinder;
import org.springframework.kafka.support.KafkaHeaders;
import org.springframework.messaging.MessageHandler;
import org.springframework.messaging.support.ChannelInterceptor;

/** What one binder does with a binding's messages. Settings are read by name, and a missing one fails start-up. */
interface BinderKind {

    String PACKAGE = "org.springframework.cloud.stream.binder.";

    /** The field of either binder's endpoint that holds its container. */
    String CONTAINER = "messageListenerContainer";

    static BinderKind of(Object binder, String binding) {
        if (binder instanceof ExtendedPropertiesBinder<?, ?, ?> extended) {
            if (Supertypes.isAnyOf(binder.getClass(), Set.of(PACKAGE + "kafka.KafkaMessageChannelBinder"))) {
                return new Kafka(
                        binder,
                        extended.getExtendedConsumerProperties(binding),
                        DeadLetterProducer.of(binder, binding));
            }
            if (Supertypes.isAnyOf(binder.getClass(), Set.of(PACKAGE + "rabbit.RabbitMessageChannelBinder"))) {
                return new Rabbit(extended.getExtendedConsumerProperties(binding));
            }
        }
        return new Other();
    }

    /** Returns the setting that would give the binding a dead-letter queue, or null if none is known to be lacking. */
    default @Nullable String missingDeadLetterSetting(String binding) {
        return null;
    }

    /** Returns the setting that stops the container from acknowledging after the function, or null. */
    default @Nullable String acknowledgementSetting() {
        return null;
    }

    /** Tells whether what the function sends is a part of a transaction that the binder commits later. */
    default boolean isTransactional() {
        return false;
    }

    /** Prepares an endpoint of the binding, before it starts. */
    default void prepare(Object endpoint, BeanFactory beans, boolean requireDeadLetters) {}

    /** Returns what the error channel needs so that a message is kept if its dead letter cannot be sent, or null. */
    default @Nullable ChannelInterceptor deadLetterCheck() {
        return null;
    }

    /** Returns the handler that must send the endpoint's dead letters in place of the binder's, or null. */
    default @Nullable MessageHandler deadLetterHandler(Object endpoint) {
        return null;
    }

    /**
     * Returns how an endpoint that has not started can have early events come again, or null if it cannot.
     *
     * @param repeatable whether the messages behind such an event may be delivered again after a crash
     */
    default @Nullable EarlyEvents earlyEvents(Object endpoint, BeanFactory beans, int attempts, boolean repeatable) {
        return null;
    }

    /** Returns the exception that makes the binder's container leave the message with the broker. */
    default RuntimeException giveBack(MessageGivenBackException reason) {
        return reason;
    }

    private static @Nullable Object read(Object settings, String property) {
        return new BeanWrapperImpl(settings).getPropertyValue(property);
    }

    private static Object containerOf(Object endpoint) {
        return Objects.requireNonNull(new DirectFieldAccessor(endpoint).getPropertyValue(CONTAINER));
    }

    /** The Kafka binder, with a binding's own settings. */
    record Kafka(Object binder, Object settings, DeadLetterProducer deadLetters) implements BinderKind {
        @Override
        public @Nullable String missingDeadLetterSetting(String binding) {
            return Boolean.TRUE.equals(read(settings, "enableDlq"))
                    ? null
                    : "spring.cloud.stream.kafka.bindings." + binding + ".consumer.enable-dlq";
        }

        @Override
        public @Nullable String acknowledgementSetting() {
            return String.valueOf(read(settings, "ackMode")).startsWith("MANUAL") ? "ack-mode" : null;
        }

        @Override
        public boolean isTransactional() {
            return read(binder, "transactionalProducerFactory") != null || read(settings, "transactionManager") != null;
        }

        /** The container's own error handler would commit the offset after any exception. */
        @Override
        public void prepare(Object endpoint, BeanFactory beans, boolean requireDeadLetters) {
            String howToKeep = "Name a DefaultErrorHandler with a DeadLetterPublishingRecoverer in the binding's"
                    + " common-error-handler-bean-name.";
            HoldingErrorHandler.install(containerOf(endpoint), beans, requireDeadLetters ? howToKeep : null);
        }

        @Override
        public ChannelInterceptor deadLetterCheck() {
            return deadLetters;
        }

        @Override
        public @Nullable EarlyEvents earlyEvents(Object endpoint, BeanFactory beans, int attempts, boolean repeatable) {
            if (!repeatable || PostponingSetup.install(containerOf(endpoint), beans, attempts) != null) {
                return null;
            }
            return (message, mayBeChanged, stopping) -> !mayBeChanged
                    && message.getHeaders().get(KafkaHeaders.RECEIVED_TOPIC) instanceof String topic
                    && message.getHeaders().get(KafkaHeaders.RECEIVED_PARTITION) instanceof Integer partition
                    && message.getHeaders().get(KafkaHeaders.OFFSET) instanceof Long offset
                    && PostponingConsumer.postpone(new TopicPartition(topic, partition), offset);
        }

        @Override
        public RuntimeException giveBack(MessageGivenBackException reason) {
            HoldingErrorHandler.holdFor(reason);
            return reason;
        }
    }

    /** The RabbitMQ binder, with a binding's own settings. */
    record Rabbit(Object settings) implements BinderKind {
        @Override
        public @Nullable String missingDeadLetterSetting(String binding) {
            return Boolean.TRUE.equals(read(settings, "autoBindDlq"))
                    ? null
                    : "spring.cloud.stream.rabbit.bindings." + binding + ".consumer.auto-bind-dlq";
        }

        @Override
        public @Nullable String acknowledgementSetting() {
            return String.valueOf(read(settings, "acknowledgeMode")).equals("AUTO") ? null : "acknowledge-mode";
        }

        @Override
        public @Nullable MessageHandler deadLetterHandler(Object endpoint) {
            if (!Boolean.TRUE.equals(read(settings, "republishToDlq"))) {
                return null;
            }
            return ConfirmedRepublisher.of(
                    containerOf(endpoint),
                    Objects.toString(read(settings, "deadLetterExchange"), read(settings, "prefix") + "DLX"),
                    read(settings, "deadLetterRoutingKey"),
                    (Integer) Objects.requireNonNull(read(settings, "frameMaxHeadroom")));
        }

        @Override
        public @Nullable EarlyEvents earlyEvents(Object endpoint, BeanFactory beans, int attempts, boolean repeatable) {
            return QueueCopies.of(containerOf(endpoint), attempts);
        }

        @Override
        public RuntimeException giveBack(MessageGivenBackException reason) {
            return new ImmediateRequeueAmqpException(reason);
        }
    }

    /** Any other binder. Its failures are left to it: a test binder would otherwise hold the test's thread for ever. */
    record Other() implements BinderKind {}
}

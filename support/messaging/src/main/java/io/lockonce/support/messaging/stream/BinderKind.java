package io.lockonce.support.messaging.stream;

import io.lockonce.support.advice.Supertypes;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.ImmediateRequeueAmqpException;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.cloud.stream.binder.ExtendedPropertiesBinder;

/** What one binder does with a binding's messages. Settings are read by name, and a missing one fails start-up. */
interface BinderKind {

    String PACKAGE = "org.springframework.cloud.stream.binder.";

    static BinderKind of(Object binder, String binding) {
        if (binder instanceof ExtendedPropertiesBinder<?, ?, ?> extended) {
            if (Supertypes.isAnyOf(binder.getClass(), Set.of(PACKAGE + "kafka.KafkaMessageChannelBinder"))) {
                return new Kafka(binder, extended.getExtendedConsumerProperties(binding));
            }
            if (Supertypes.isAnyOf(binder.getClass(), Set.of(PACKAGE + "rabbit.RabbitMessageChannelBinder"))) {
                return new Rabbit(extended.getExtendedConsumerProperties(binding));
            }
        }
        return new Other();
    }

    /** Returns the setting that would give the binding a dead-letter queue, or null if none is known to be lacking. */
    @Nullable
    String missingDeadLetterSetting(String binding);

    /** Returns the setting that stops the container from acknowledging after the function, or null. */
    @Nullable
    String acknowledgementSetting();

    /** Tells whether what the function sends is a part of a transaction that the binder commits later. */
    default boolean isTransactional() {
        return false;
    }

    /** Throws what makes the binder's container leave the message with the broker. */
    void giveBack(MessageGivenBackException reason);

    private static @Nullable Object read(Object settings, String property) {
        return new BeanWrapperImpl(settings).getPropertyValue(property);
    }

    /** The Kafka binder, with a binding's own settings. */
    record Kafka(Object binder, Object settings) implements BinderKind {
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

        /** The binder's error handler commits the offset after any exception. Only an error gets past it. */
        @Override
        public void giveBack(MessageGivenBackException reason) {
            throw new Error(reason.getMessage(), reason);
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
        public void giveBack(MessageGivenBackException reason) {
            throw new ImmediateRequeueAmqpException(reason);
        }
    }

    /** Any other binder. Its failures are left to it: a test binder would otherwise hold the test's thread for ever. */
    record Other() implements BinderKind {
        @Override
        public @Nullable String missingDeadLetterSetting(String binding) {
            return null;
        }

        @Override
        public @Nullable String acknowledgementSetting() {
            return null;
        }

        @Override
        public void giveBack(MessageGivenBackException reason) {
            throw reason;
        }
    }
}

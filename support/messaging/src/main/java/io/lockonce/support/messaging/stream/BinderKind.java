package io.lockonce.support.messaging.stream;

import io.lockonce.support.advice.Supertypes;
import io.lockonce.support.messaging.kafka.HoldingErrorHandler;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.ImmediateRequeueAmqpException;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.BeanFactory;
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

    /** Returns the exception that makes the binder's container leave the message with the broker. */
    default RuntimeException giveBack(MessageGivenBackException reason) {
        return reason;
    }

    private static @Nullable Object read(Object settings, String property) {
        return new BeanWrapperImpl(settings).getPropertyValue(property);
    }

    /** The Kafka binder, with a binding's own settings. */
    record Kafka(Object binder, Object settings) implements BinderKind {
        static final String CONTAINER = "messageListenerContainer";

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
            Object container = new DirectFieldAccessor(endpoint).getPropertyValue(CONTAINER);
            HoldingErrorHandler.install(
                    Objects.requireNonNull(container), beans, requireDeadLetters ? howToKeep : null);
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
        public RuntimeException giveBack(MessageGivenBackException reason) {
            return new ImmediateRequeueAmqpException(reason);
        }
    }

    /** Any other binder. Its failures are left to it: a test binder would otherwise hold the test's thread for ever. */
    record Other() implements BinderKind {}
}

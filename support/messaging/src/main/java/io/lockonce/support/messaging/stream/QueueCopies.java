package io.lockonce.support.messaging.stream;

import io.lockonce.support.messaging.Pauses;
import io.lockonce.support.messaging.rabbit.CopySender;
import io.lockonce.support.messaging.rabbit.ReceivedMessage;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.amqp.AmqpException;
import org.springframework.amqp.rabbit.connection.Connection;
import org.springframework.amqp.rabbit.connection.ConnectionFactory;
import org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer;
import org.springframework.amqp.support.postprocessor.DelegatingDecompressingPostProcessor;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.integration.StaticMessageHeaderAccessor;
import org.springframework.messaging.Message;

/** Copies an early event to the back of its group's RabbitMQ queue. */
record QueueCopies(ConnectionFactory connections, int attempts) implements EarlyEvents {

    private static final Logger log = LoggerFactory.getLogger(QueueCopies.class);

    /**
     * Returns null where a copy would do harm. A transacted channel would commit what the failed try has sent, and the
     * application's post-processors would change the body twice.
     */
    static @Nullable EarlyEvents of(Object container, int attempts) {
        if (!(container instanceof AbstractMessageListenerContainer queues) || queues.isChannelTransacted()) {
            return null;
        }
        boolean transforms = new DirectFieldAccessor(queues).getPropertyValue("afterReceivePostProcessors")
                        instanceof Collection<?> all
                && !all.stream().allMatch(DelegatingDecompressingPostProcessor.class::isInstance);
        return transforms ? null : new QueueCopies(queues.getConnectionFactory(), attempts);
    }

    @Override
    public void restore(Message<?> message, Map<String, Object> headers) {
        sourceOf(message).showAsSent(headers);
    }

    @Override
    public boolean postpone(Message<?> message, boolean mayBeChanged, BooleanSupplier stopping) {
        ReceivedMessage source = sourceOf(message);
        if (source.isFromStream() || source.earlyRetry().isLastOf(attempts)) {
            return false;
        }
        Pauses.sleep(source.earlyRetry().pauseMillis(), stopping);
        try (Connection shared = connections.createConnection()) {
            new CopySender(Objects.requireNonNull(shared.getDelegate())).sendToBack(List.of(source));
            return true;
        } catch (AmqpException e) {
            log.error("No copy of an early event could be sent, so it counts as failed.", e);
            return false;
        }
    }

    private static ReceivedMessage sourceOf(Message<?> message) {
        return new ReceivedMessage(Objects.requireNonNull(StaticMessageHeaderAccessor.getSourceData(message)));
    }
}

package io.lockonce.support.messaging.stream;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import io.lockonce.support.messaging.EarlyRetry;
import java.io.IOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.core.MessageDeliveryMode;
import org.springframework.amqp.core.MessageProperties;
import org.springframework.amqp.rabbit.connection.Connection;
import org.springframework.amqp.rabbit.connection.ConnectionFactory;
import org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer;
import org.springframework.amqp.rabbit.support.DefaultMessagePropertiesConverter;
import org.springframework.amqp.support.AmqpHeaders;
import org.springframework.amqp.support.postprocessor.DelegatingDecompressingPostProcessor;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.integration.StaticMessageHeaderAccessor;
import org.springframework.messaging.Message;

/**
 * Copies a RabbitMQ message to the back of its group's queue. A copy goes through the default exchange, so its first
 * exchange and routing key travel in headers.
 */
final class QueueCopies implements EarlyCopies {

    private static final String EXCHANGE = "lockonceExchange";
    private static final String ROUTING_KEY = "lockonceRoutingKey";
    private static final long CONFIRM_MILLIS = 30_000;

    /** These would route a copy to further queues, miscount its deliveries, or make it a part of a batch. */
    private static final List<String> NOT_COPIED = List.of("CC", "BCC", "x-delivery-count", AmqpHeaders.BATCH_SIZE);

    private final ConnectionFactory connections;

    private QueueCopies(ConnectionFactory connections) {
        this.connections = connections;
    }

    /**
     * Returns null where a copy would do harm. A transacted channel would commit what the failed try has sent, and the
     * application's post-processors would change the body twice.
     */
    static @Nullable EarlyCopies of(Object container) {
        if (!(container instanceof AbstractMessageListenerContainer queues) || queues.isChannelTransacted()) {
            return null;
        }
        boolean transforms = new DirectFieldAccessor(queues).getPropertyValue("afterReceivePostProcessors")
                        instanceof Collection<?> all
                && !all.stream().allMatch(DelegatingDecompressingPostProcessor.class::isInstance);
        return transforms ? null : new QueueCopies(queues.getConnectionFactory());
    }

    @Override
    public EarlyRetry progressOf(Message<?> message) {
        return EarlyRetry.from(sourceOf(message).getMessageProperties().getHeaders()::get);
    }

    @Override
    public void restore(Message<?> message, Map<String, Object> headers) {
        MessageProperties received = sourceOf(message).getMessageProperties();
        EarlyRetry.from(headers::remove);
        headers.remove(EXCHANGE);
        headers.remove(ROUTING_KEY);
        headers.replace(AmqpHeaders.RECEIVED_EXCHANGE, first(received, EXCHANGE, received.getReceivedExchange()));
        headers.replace(
                AmqpHeaders.RECEIVED_ROUTING_KEY, first(received, ROUTING_KEY, received.getReceivedRoutingKey()));
    }

    private static String first(MessageProperties received, String header, @Nullable String current) {
        Object noted = "".equals(received.getReceivedExchange())
                ? received.getHeaders().get(header)
                : null;
        return Objects.toString(noted != null ? noted : current, "");
    }

    @Override
    public void send(Message<?> message, Map<String, Long> progress)
            throws IOException, InterruptedException, TimeoutException {
        MessageProperties received = sourceOf(message).getMessageProperties();
        if (received.getHeaders().containsKey("x-stream-offset")) {
            throw new IOException(
                    received.getConsumerQueue() + " is a stream, whose every consumer would get the copy.");
        }
        // The channel is its own, because RabbitMQ closes one for any refusal.
        try (Connection shared = connections.createConnection();
                Channel channel = Objects.requireNonNull(shared.getDelegate()).createChannel()) {
            AtomicBoolean returned = new AtomicBoolean();
            channel.addReturnListener(unrouted -> returned.set(true));
            channel.confirmSelect();
            byte[] body = sourceOf(message).getBody();
            channel.basicPublish("", received.getConsumerQueue(), true, copyOf(received, progress), body);
            if (!channel.waitForConfirms(CONFIRM_MILLIS) || returned.get()) {
                throw new IOException("The queue " + received.getConsumerQueue() + " has not taken the copy.");
            }
        }
    }

    private static BasicProperties copyOf(MessageProperties received, Map<String, Long> progress) {
        BasicProperties sent = new DefaultMessagePropertiesConverter().fromMessageProperties(received, "UTF-8");
        Map<String, Object> headers = new HashMap<>(sent.getHeaders());
        NOT_COPIED.forEach(headers::remove);
        headers.putAll(progress);
        headers.put(EXCHANGE, first(received, EXCHANGE, received.getReceivedExchange()));
        headers.put(ROUTING_KEY, first(received, ROUTING_KEY, received.getReceivedRoutingKey()));
        MessageDeliveryMode mode =
                Objects.requireNonNullElse(received.getReceivedDeliveryMode(), MessageDeliveryMode.PERSISTENT);
        // A priority would put the copy ahead of the others.
        return sent.builder()
                .headers(headers)
                .deliveryMode(MessageDeliveryMode.toInt(mode))
                .priority(null)
                .build();
    }

    private static org.springframework.amqp.core.Message sourceOf(Message<?> message) {
        return Objects.requireNonNull(StaticMessageHeaderAccessor.getSourceData(message));
    }
}

package io.lockonce.support.messaging.rabbit;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Connection;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.amqp.AmqpException;
import org.springframework.core.NestedExceptionUtils;

/**
 * Sends copies of received messages, for listeners and for Spring Cloud Stream's functions. Each method returns when a
 * queue has the copy, and otherwise throws an {@link AmqpException}.
 */
public record CopySender(Connection connection) {

    private static final Logger log = LoggerFactory.getLogger(CopySender.class);

    /** A dead-letter exchange, with the routing key that replaces a message's own if there is one. */
    public record Route(String exchange, @Nullable Object key) {}

    /** Sends each message to the back of its own queue. */
    public void sendToBack(List<ReceivedMessage> messages) {
        ConfirmedChannel.use(connection, channel -> {
            for (ReceivedMessage message : messages) {
                channel.send("", message.queue(), message.forRetry(), message.body());
            }
        });
    }

    /** Sends a dead letter along the route, or failing that to a queue beside the message's own. */
    public void keep(ReceivedMessage message, @Nullable Route route, Throwable failure) {
        Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
        BasicProperties copy = message.forDeadLetter(cause);
        if (route != null) {
            String key =
                    route.key() == null ? message.routingKey() : route.key().toString();
            try {
                ConfirmedChannel.use(connection, channel -> channel.send(route.exchange(), key, copy, message.body()));
                log.warn("A message from {} is a dead letter: {}", message.queue(), cause.toString());
                return;
            } catch (AmqpException e) {
                log.warn("The dead-letter exchange of {} did not take a message.", message.queue(), e);
            }
        }
        // RabbitMQ keeps this prefix for the names that it generates.
        String queue = message.queue().replaceFirst("^amq\\.", "") + ".dead-letters";
        try {
            ConfirmedChannel.use(connection, channel -> channel.send("", queue, copy, message.body()));
        } catch (AmqpException missing) {
            // Declared only now, so that the application may declare it with arguments of its own.
            ConfirmedChannel.use(connection, channel -> {
                channel.declare(queue);
                channel.send("", queue, copy, message.body());
            });
        }
        log.error("A message that has not taken effect is kept in the queue {}: {}", queue, cause.toString());
    }
}

package io.lockonce.support.messaging.rabbit;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.amqp.AmqpException;
import org.springframework.amqp.core.Declarables;
import org.springframework.amqp.core.Queue;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.NestedExceptionUtils;

/**
 * Keeps the messages that would otherwise be dropped. AMQP cannot ask for a queue's dead-letter exchange, so that is
 * known only from the application's declarations and settings.
 */
final class DeadLetters {

    private static final Logger log = LoggerFactory.getLogger(DeadLetters.class);

    /** A dead-letter exchange, with the routing key that replaces a message's own if there is one. */
    private record Route(String exchange, @Nullable Object key) {}

    private final ListableBeanFactory beans;
    private final RabbitListenerProperties properties;

    DeadLetters(ListableBeanFactory beans, RabbitListenerProperties properties) {
        this.beans = beans;
        this.properties = properties;
    }

    boolean hasExchange(String queue) {
        return routeOf(queue).isPresent();
    }

    /** Tells whether RabbitMQ would give the message to the dead-letter exchange with the wrong routing key. */
    boolean wouldMisroute(ReceivedMessage message) {
        return message.isRerouted()
                && routeOf(message.queue()).filter(route -> route.key() == null).isPresent();
    }

    /** Sends a copy to the dead-letter exchange, or failing that to a queue beside its own. It throws if it cannot. */
    void keep(ReceivedMessage message, Throwable failure, Channel consumer) {
        Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
        BasicProperties copy = message.forDeadLetter(cause);
        Route route = routeOf(message.queue()).orElse(null);
        if (route != null) {
            String key =
                    route.key() == null ? message.routingKey() : route.key().toString();
            try {
                ConfirmedChannel.use(consumer, channel -> channel.send(route.exchange(), key, copy, message.body()));
                log.warn("A message from {} is a dead letter: {}", message.queue(), cause.toString());
                return;
            } catch (AmqpException e) {
                log.warn("The dead-letter exchange of {} did not take a message.", message.queue(), e);
            }
        }
        // RabbitMQ keeps this prefix for the names that it generates.
        String queue = message.queue().replaceFirst("^amq\\.", "") + ".dead-letters";
        try {
            ConfirmedChannel.use(consumer, channel -> channel.send("", queue, copy, message.body()));
        } catch (AmqpException missing) {
            // Declared only now, so that the application may declare it with arguments of its own.
            ConfirmedChannel.use(consumer, channel -> {
                channel.declare(queue);
                channel.send("", queue, copy, message.body());
            });
        }
        log.error("A message that has not taken effect is kept in the queue {}: {}", queue, cause.toString());
    }

    private Optional<Route> routeOf(String name) {
        Stream<Queue> queues = Stream.concat(
                beans.getBeanProvider(Queue.class).stream(),
                beans.getBeanProvider(Declarables.class).stream()
                        .flatMap(each -> each.getDeclarablesByType(Queue.class).stream()));
        return queues.filter(queue -> name.equals(queue.getActualName()))
                .flatMap(queue -> routeIn(queue.getArguments()).stream())
                .findFirst()
                .or(() -> Optional.ofNullable(properties.deadLetterExchange()).map(each -> new Route(each, null)));
    }

    private static Optional<Route> routeIn(Map<String, ?> arguments) {
        return Optional.ofNullable(arguments.get("x-dead-letter-exchange"))
                .map(exchange -> new Route(exchange.toString(), arguments.get("x-dead-letter-routing-key")));
    }
}

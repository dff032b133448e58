package io.lockonce.support.messaging.rabbit;

import com.rabbitmq.client.Channel;
import io.lockonce.support.messaging.rabbit.CopySender.Route;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.amqp.core.Declarables;
import org.springframework.amqp.core.Queue;
import org.springframework.beans.factory.ListableBeanFactory;

/**
 * Keeps the messages that would otherwise be dropped. AMQP cannot ask for a queue's dead-letter exchange, so that is
 * known only from the application's declarations and settings.
 */
final class DeadLetters {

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
        new CopySender(consumer.getConnection())
                .keep(message, routeOf(message.queue()).orElse(null), failure);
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

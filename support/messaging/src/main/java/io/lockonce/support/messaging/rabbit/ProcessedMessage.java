package io.lockonce.support.messaging.rabbit;

import com.rabbitmq.client.AMQP.BasicProperties;
import java.util.List;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.MessagePostProcessor;

/**
 * What a container's post-processors have made of a message, with what arrived. A copy must be of the latter, since a
 * decrypted one could not come through them again, and would lie in its queue as plain text.
 */
@SuppressWarnings("serial") // What arrived is needed only during the delivery.
final class ProcessedMessage extends Message {

    final transient BasicProperties arrivedProperties;
    final transient byte[] arrivedBody;

    private ProcessedMessage(Message processed, BasicProperties arrivedProperties, byte[] arrivedBody) {
        super(processed.getBody(), processed.getMessageProperties());
        this.arrivedProperties = arrivedProperties;
        this.arrivedBody = arrivedBody;
    }

    /** Returns a post-processor that calls these, and remembers what they were given. */
    @SuppressWarnings("NullAway") // On Spring Boot 3.5, null discards the message.
    static MessagePostProcessor through(List<MessagePostProcessor> processors) {
        return arrived -> {
            BasicProperties properties = ReceivedMessage.toBasic(arrived.getMessageProperties());
            byte[] body = arrived.getBody().clone();
            Message message = arrived;
            for (int i = 0; i < processors.size() && message != null; i++) {
                message = processors.get(i).postProcessMessage(message);
            }
            return message == null ? null : new ProcessedMessage(message, properties, body);
        };
    }
}

package io.lockonce.support.messaging.rabbit;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ShutdownSignalException;
import java.io.IOException;
import java.util.UUID;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.springframework.amqp.AmqpResourceNotAvailableException;
import org.springframework.amqp.rabbit.support.RabbitExceptionTranslator;

/**
 * Sends a copy of a message, and waits until RabbitMQ has it, since the original is acknowledged next. The channel is
 * its own, because RabbitMQ closes one for any refusal.
 */
final class ConfirmedChannel {

    private static final long CONFIRM_MILLIS = 30_000;

    /** What is done on the channel. */
    interface Work {
        void run(ConfirmedChannel channel) throws IOException, InterruptedException, TimeoutException;
    }

    private final Channel channel;
    private final AtomicBoolean returned = new AtomicBoolean();

    private ConfirmedChannel(Channel channel) throws IOException {
        this.channel = channel;
        channel.confirmSelect();
        channel.addReturnListener(message -> returned.set(true));
    }

    /** Does the work on this connection, or throws an {@code AmqpException}. */
    static void use(Connection connection, Work work) {
        try {
            Channel channel = connection
                    .openChannel()
                    .orElseThrow(() -> new AmqpResourceNotAvailableException("The connection has no free channel."));
            try {
                work.run(new ConfirmedChannel(channel));
            } finally {
                channel.abort();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw RabbitExceptionTranslator.convertRabbitAccessException(e);
        } catch (IOException | TimeoutException | ShutdownSignalException e) {
            throw RabbitExceptionTranslator.convertRabbitAccessException(e);
        }
    }

    void declare(String queue) throws IOException {
        channel.queueDeclare(queue, true, false, false, null);
    }

    /** Fails unless the user may write to the default exchange. */
    void sendToNoQueue() throws IOException, InterruptedException, TimeoutException {
        channel.basicPublish("", "lockonce." + UUID.randomUUID(), null, new byte[0]);
        channel.waitForConfirms(CONFIRM_MILLIS);
    }

    /** Fails unless a queue takes the message. */
    void send(String exchange, String key, BasicProperties properties, byte[] body)
            throws IOException, InterruptedException, TimeoutException {
        channel.basicPublish(exchange, key, true, properties, body);
        // A message that has no queue is returned before it is confirmed.
        if (!channel.waitForConfirms(CONFIRM_MILLIS) || returned.get()) {
            throw new IOException("No queue took the message for exchange '" + exchange + "' and key '" + key + "'.");
        }
    }
}

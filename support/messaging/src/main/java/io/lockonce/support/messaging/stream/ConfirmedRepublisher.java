package io.lockonce.support.messaging.stream;

import static org.springframework.amqp.rabbit.retry.RepublishMessageRecoverer.X_EXCEPTION_MESSAGE;
import static org.springframework.amqp.rabbit.retry.RepublishMessageRecoverer.X_EXCEPTION_STACKTRACE;
import static org.springframework.amqp.rabbit.retry.RepublishMessageRecoverer.X_ORIGINAL_EXCHANGE;
import static org.springframework.amqp.rabbit.retry.RepublishMessageRecoverer.X_ORIGINAL_ROUTING_KEY;

import io.lockonce.support.messaging.Listeners;
import io.lockonce.support.messaging.Pauses;
import io.lockonce.support.messaging.rabbit.CopySender;
import io.lockonce.support.messaging.rabbit.CopySender.Route;
import io.lockonce.support.messaging.rabbit.ReceivedMessage;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.amqp.AmqpRejectAndDontRequeueException;
import org.springframework.amqp.ImmediateAcknowledgeAmqpException;
import org.springframework.amqp.ImmediateRequeueAmqpException;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.MessageProperties;
import org.springframework.amqp.rabbit.connection.Connection;
import org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer;
import org.springframework.core.Ordered;
import org.springframework.integration.StaticMessageHeaderAccessor;
import org.springframework.messaging.MessageHandler;

/**
 * Takes the place of the RabbitMQ binder's handler for one binding's dead letters. That one does not ask whether a
 * queue has taken a dead letter, and the original is acknowledged next.
 *
 * @param key the dead letters' routing key, or null for the name of their queue
 * @param headroom the part of a frame that the stack trace must leave free
 */
record ConfirmedRepublisher(
        AbstractMessageListenerContainer container,
        String exchange,
        @Nullable Object key,
        int headroom) implements MessageHandler, Ordered {

    private static final Logger log = LoggerFactory.getLogger(ConfirmedRepublisher.class);

    /** RabbitMQ delivers a requeued message again at once. */
    private static final long REQUEUE_PAUSE_MILLIS = 1_000;

    private static final int MAX_BYTES_PER_CHAR = 3;
    private static final int MAX_REASON = 1_000;

    /** Returns null for a stream's container, which has no dead-letter exchange. */
    static @Nullable MessageHandler of(Object container, String exchange, @Nullable Object key, int headroom) {
        return container instanceof AbstractMessageListenerContainer queues
                ? new ConfirmedRepublisher(queues, exchange, key, headroom)
                : null;
    }

    /** First on the error channel, as the binder's handler is. A later subscriber may throw. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public void handleMessage(org.springframework.messaging.Message<?> error) {
        Object source = StaticMessageHeaderAccessor.getSourceData(error);
        if (source == null || !(error.getPayload() instanceof Throwable failure) || isDiscarded(failure)) {
            return;
        }
        try (Connection shared = container.getConnectionFactory().createConnection()) {
            CopySender sender = new CopySender(Objects.requireNonNull(shared.getDelegate()));
            for (Object message : source instanceof List<?> batch ? batch : List.of(source)) {
                keep((Message) message, failure, sender);
            }
        } catch (RuntimeException e) {
            log.error("No queue has taken a dead letter, so its message is requeued.", e);
            Pauses.sleep(REQUEUE_PAUSE_MILLIS, () -> !container.isActive());
            throw new ImmediateRequeueAmqpException("No queue has taken the dead letter.");
        }
    }

    private void keep(Message message, Throwable failure, CopySender sender) {
        ReceivedMessage received = new ReceivedMessage(message);
        received.showAsSent();
        // The headers that the binder gives a dead letter.
        MessageProperties properties = message.getMessageProperties();
        StringWriter trace = new StringWriter();
        failure.printStackTrace(new PrintWriter(trace));
        int frame = sender.connection().getFrameMax();
        int room = frame == 0 ? Integer.MAX_VALUE : Math.max(frame - headroom, 0) / MAX_BYTES_PER_CHAR;
        String reason = Objects.requireNonNullElse(failure.getCause(), failure).getMessage();
        properties.setHeader(X_EXCEPTION_STACKTRACE, cut(trace.toString(), room));
        properties.setHeader(X_EXCEPTION_MESSAGE, cut(Objects.toString(reason, ""), MAX_REASON));
        properties.setHeader(X_ORIGINAL_EXCHANGE, Objects.toString(properties.getReceivedExchange(), ""));
        properties.setHeader(X_ORIGINAL_ROUTING_KEY, Objects.toString(properties.getReceivedRoutingKey(), ""));
        properties.incrementRetryCount();
        sender.keep(received, new Route(exchange, key != null ? key : properties.getConsumerQueue()), failure);
    }

    /** All headers must fit in one frame. */
    private static String cut(String text, int length) {
        return text.substring(0, Math.min(text.length(), length));
    }

    /** Tells whether the function has asked, in the binder's way, for no dead letter. */
    private static boolean isDiscarded(Throwable failure) {
        return Listeners.causes(failure)
                .filter(each -> each instanceof ImmediateAcknowledgeAmqpException
                        || each instanceof AmqpRejectAndDontRequeueException)
                .findFirst()
                .filter(ImmediateAcknowledgeAmqpException.class::isInstance)
                .isPresent();
    }
}

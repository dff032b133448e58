package io.lockonce.support.messaging.rabbit;

import com.rabbitmq.client.AMQP.BasicProperties;
import io.lockonce.support.messaging.EarlyRetry;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.MessageDeliveryMode;
import org.springframework.amqp.core.MessageProperties;
import org.springframework.amqp.rabbit.retry.RepublishMessageRecoverer;
import org.springframework.amqp.rabbit.support.DefaultMessagePropertiesConverter;
import org.springframework.amqp.support.AmqpHeaders;
import org.springframework.util.DigestUtils;

/**
 * A message that a container has received, and the copies that can be sent of it. A copy reaches its queue through the
 * default exchange, so its first exchange and routing key travel in headers, and are put back when it arrives.
 */
public final class ReceivedMessage {

    private static final String EXCHANGE = "lockonceExchange";
    private static final String ROUTING_KEY = "lockonceRoutingKey";

    /** With these RabbitMQ would route a copy to further queues, or miscount its deliveries. */
    private static final List<String> NOT_COPIED = List.of("CC", "BCC", "x-delivery-count");

    private final Message message;
    private final MessageProperties properties;
    private final byte[] body;
    private final Map<String, @Nullable Object> firstHeaders;
    private final EarlyRetry earlyRetry;
    private final String exchange;
    private final String routingKey;
    private final boolean copy;
    private final @Nullable Object lastRecovery;

    /** Reads the message, and leaves it as it is. */
    public ReceivedMessage(Message message) {
        this.message = message;
        properties = message.getMessageProperties();
        firstHeaders = new HashMap<>(properties.getHeaders());
        earlyRetry = EarlyRetry.from(firstHeaders::remove);
        Object firstExchange = firstHeaders.remove(EXCHANGE);
        Object firstKey = firstHeaders.remove(ROUTING_KEY);
        copy = firstExchange != null && firstKey != null && "".equals(properties.getReceivedExchange());
        exchange = Objects.toString(copy ? firstExchange : properties.getReceivedExchange(), "");
        routingKey = Objects.toString(copy ? firstKey : properties.getReceivedRoutingKey(), "");
        lastRecovery = firstHeaders.get(RepublishMessageRecoverer.X_ORIGINAL_ROUTING_KEY);
        body = message.getBody().clone();
    }

    /** Takes Lockonce's headers off the message, so that it looks as it first came. */
    public void showAsSent() {
        removeOwnHeaders(properties.getHeaders());
        if (copy) {
            properties.setReceivedExchange(exchange);
            properties.setReceivedRoutingKey(routingKey);
        }
    }

    /** Does the same to the headers that Spring Messaging has made of the message. */
    public void showAsSent(Map<String, Object> headers) {
        removeOwnHeaders(headers);
        headers.replace(AmqpHeaders.RECEIVED_EXCHANGE, exchange);
        headers.replace(AmqpHeaders.RECEIVED_ROUTING_KEY, routingKey);
    }

    private static void removeOwnHeaders(Map<String, ?> headers) {
        EarlyRetry.from(headers::remove);
        headers.remove(EXCHANGE);
        headers.remove(ROUTING_KEY);
    }

    /** Undoes what a listener has changed. */
    void restore() {
        System.arraycopy(body, 0, message.getBody(), 0, body.length);
        properties.getHeaders().clear();
        properties.getHeaders().putAll(firstHeaders);
    }

    /** Puts back the header that marks a pack, which Spring AMQP takes off as it unpacks one for a batch listener. */
    void restorePackHeader() {
        Object format = firstHeaders.get(MessageProperties.SPRING_BATCH_FORMAT);
        if (format != null) {
            properties.setHeader(MessageProperties.SPRING_BATCH_FORMAT, format);
        }
    }

    @SuppressWarnings("ReferenceEquality") // Two parts of a pack can be equal.
    boolean is(Object other) {
        return message == other;
    }

    long tag() {
        return properties.getDeliveryTag();
    }

    String queue() {
        return Objects.requireNonNullElse(properties.getConsumerQueue(), "");
    }

    String routingKey() {
        return routingKey;
    }

    byte[] body() {
        return isSentAsArrived() ? ((ProcessedMessage) message).arrivedBody : body;
    }

    /** Returns how often the message has been sent back. */
    public EarlyRetry earlyRetry() {
        return earlyRetry;
    }

    /** Tells whether a copy is of the message before the container's post-processors had it. */
    boolean isSentAsArrived() {
        return message instanceof ProcessedMessage;
    }

    boolean isRedelivered() {
        return Boolean.TRUE.equals(properties.getRedelivered());
    }

    /** Returns what stays the same when the message is requeued. RabbitMQ's own headers do not. */
    List<?> identity() {
        Map<String, ?> headers = new HashMap<>(firstHeaders);
        headers.entrySet().removeIf(each -> each.getKey().startsWith("x-") || !(each.getValue() instanceof Comparable));
        return Arrays.asList(
                queue(), properties.getMessageId(), headers, earlyRetry, DigestUtils.md5DigestAsHex(body()));
    }

    /** Tells whether RabbitMQ knows the message by another routing key than its first. */
    boolean isRerouted() {
        return copy && !routingKey.equals(queue());
    }

    /** Tells whether a producer has packed several messages into this one. */
    boolean isPacked() {
        return has(MessageProperties.SPRING_BATCH_FORMAT);
    }

    /** Tells whether this has been unpacked from such a message, whose tag all its parts share. */
    boolean isUnpacked() {
        return has(AmqpHeaders.BATCH_SIZE) && !isPacked();
    }

    /** Tells whether acknowledging the tag is up to this message, as it is to the last of those that share one. */
    boolean ownsTag() {
        return !isUnpacked() || properties.isLastInBatch();
    }

    /** Tells whether the message is from a stream, where every consumer would get a copy, and nothing is requeued. */
    public boolean isFromStream() {
        return has("x-stream-offset");
    }

    /** Returns the method that Spring AMQP has chosen for the message, if it has got that far. */
    @Nullable
    Method targetMethod() {
        return properties.getTargetMethod();
    }

    boolean expectsReply() {
        return properties.getReplyTo() != null;
    }

    /** Tells whether a {@link RepublishMessageRecoverer} has kept the message since it arrived. */
    @SuppressWarnings("ReferenceEquality") // A replayed message arrives with an equal header.
    boolean hasBeenRepublished() {
        return recovery() != lastRecovery;
    }

    /** Returns the properties of a copy for the back of the queue, which a priority would put ahead of others. */
    BasicProperties forRetry() {
        return copy(earlyRetry.nextHeaders()).priority(null).build();
    }

    /** Returns the properties of a dead letter, which must not expire or be lost in a restart. */
    BasicProperties forDeadLetter(Throwable failure) {
        // The class alone, since an exception's message can be larger than a frame.
        return copy(Map.of("lockonceFailure", failure.getClass().getName()))
                .expiration(null)
                .deliveryMode(MessageDeliveryMode.toInt(MessageDeliveryMode.PERSISTENT))
                .build();
    }

    private BasicProperties.Builder copy(Map<String, ?> more) {
        BasicProperties sent = isSentAsArrived() ? ((ProcessedMessage) message).arrivedProperties : toBasic(properties);
        Map<String, Object> headers = new HashMap<>(sent.getHeaders());
        NOT_COPIED.forEach(headers::remove);
        EarlyRetry.from(headers::remove);
        if (isUnpacked()) {
            headers.remove(AmqpHeaders.BATCH_SIZE);
        }
        headers.putAll(more);
        headers.put(EXCHANGE, exchange);
        headers.put(ROUTING_KEY, routingKey());
        MessageDeliveryMode mode =
                Objects.requireNonNullElse(properties.getReceivedDeliveryMode(), MessageDeliveryMode.PERSISTENT);
        return sent.builder().headers(headers).deliveryMode(MessageDeliveryMode.toInt(mode));
    }

    static BasicProperties toBasic(MessageProperties properties) {
        return new DefaultMessagePropertiesConverter().fromMessageProperties(properties, "UTF-8");
    }

    private @Nullable Object recovery() {
        return properties.getHeaders().get(RepublishMessageRecoverer.X_ORIGINAL_ROUTING_KEY);
    }

    private boolean has(String header) {
        return properties.getHeaders().containsKey(header);
    }
}

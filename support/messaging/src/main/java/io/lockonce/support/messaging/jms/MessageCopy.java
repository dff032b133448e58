package io.lockonce.support.messaging.jms;

import io.lockonce.support.messaging.EarlyRetry;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A copy of an early event, for the back of its queue. A rollback would put the event itself at the front. */
final class MessageCopy {

    /** The provider's own properties. With one of them, Artemis would drop the copy as a duplicate. */
    private static final Pattern NOT_COPIED = Pattern.compile("(JMS(?!XGroup)|_+AMQ|_HQ).*");

    private final Message original;
    private final Map<String, @Nullable Object> properties = new HashMap<>();

    MessageCopy(Message original) throws JMSException {
        this.original = original;
        for (String name : MessageBodies.names(original.getPropertyNames())) {
            if (!NOT_COPIED.matcher(name).matches()) {
                properties.put(name, original.getObjectProperty(name));
            }
        }
    }

    EarlyRetry earlyRetry() {
        return EarlyRetry.from(properties::get);
    }

    void send(Session session, Queue queue) throws JMSException {
        Message copy = MessageBodies.copy(original, session);
        properties.putAll(earlyRetry().nextHeaders());
        for (Map.Entry<String, @Nullable Object> property : properties.entrySet()) {
            copy.setObjectProperty(property.getKey(), property.getValue());
        }
        copy.setJMSType(original.getJMSType());
        copy.setJMSReplyTo(original.getJMSReplyTo());
        // A reply names the request's id unless there is a correlation id, and the copy gets a new id.
        boolean byId = original.getJMSCorrelationID() == null && original.getJMSReplyTo() != null;
        copy.setJMSCorrelationID(byId ? original.getJMSMessageID() : original.getJMSCorrelationID());
        long expiration = original.getJMSExpiration();
        try (MessageProducer producer = session.createProducer(queue)) {
            producer.send(
                    copy,
                    original.getJMSDeliveryMode(),
                    // A high priority would put it ahead of the event that it waits for.
                    Math.min(original.getJMSPriority(), Message.DEFAULT_PRIORITY),
                    expiration == 0 ? 0 : Math.max(1, expiration - System.currentTimeMillis()));
        }
    }
}

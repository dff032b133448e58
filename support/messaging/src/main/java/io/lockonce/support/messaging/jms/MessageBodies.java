package io.lockonce.support.messaging.jms;

import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageEOFException;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.jms.support.JmsUtils;

/** Reads and copies each of the kinds of body that JMS has, and leaves it for the listener to read from its start. */
final class MessageBodies {

    private MessageBodies() {}

    /** Returns the body as plain values, or null if there is none. */
    static @Nullable Object read(Message message) {
        try {
            if (message instanceof TextMessage text) {
                return text.getText();
            } else if (message instanceof BytesMessage bytes) {
                return bytesOf(bytes);
            } else if (message instanceof MapMessage map) {
                return entriesOf(map);
            } else if (message instanceof StreamMessage stream) {
                return valuesOf(stream);
            }
            return message instanceof ObjectMessage object ? object.getObject() : null;
        } catch (JMSException e) {
            throw JmsUtils.convertJmsAccessException(e);
        }
    }

    /** Returns a new message with the same body, and no headers. */
    static Message copy(Message message, Session session) throws JMSException {
        if (message instanceof TextMessage text) {
            return session.createTextMessage(text.getText());
        } else if (message instanceof BytesMessage bytes) {
            BytesMessage copy = session.createBytesMessage();
            copy.writeBytes(bytesOf(bytes));
            return copy;
        } else if (message instanceof MapMessage map) {
            MapMessage copy = session.createMapMessage();
            for (Map.Entry<String, @Nullable Object> entry : entriesOf(map).entrySet()) {
                copy.setObject(entry.getKey(), entry.getValue());
            }
            return copy;
        } else if (message instanceof StreamMessage stream) {
            StreamMessage copy = session.createStreamMessage();
            for (Object value : valuesOf(stream)) {
                copy.writeObject(value);
            }
            return copy;
        }
        return message instanceof ObjectMessage object
                ? session.createObjectMessage(object.getObject())
                : session.createMessage();
    }

    /** Goes back to the start of a body that is read in steps. */
    static void rewind(Message message) throws JMSException {
        if (message instanceof BytesMessage bytes) {
            bytes.reset();
        } else if (message instanceof StreamMessage stream) {
            stream.reset();
        }
    }

    /** Returns the elements of one of JMS's untyped enumerations. */
    static List<String> names(Enumeration<?> names) {
        return Collections.list(names).stream().map(String::valueOf).toList();
    }

    private static byte[] bytesOf(BytesMessage message) throws JMSException {
        message.reset();
        byte[] bytes = new byte[Math.toIntExact(message.getBodyLength())];
        message.readBytes(bytes);
        message.reset();
        return bytes;
    }

    private static Map<String, @Nullable Object> entriesOf(MapMessage message) throws JMSException {
        Map<String, @Nullable Object> entries = new HashMap<>();
        for (String name : names(message.getMapNames())) {
            entries.put(name, message.getObject(name));
        }
        return entries;
    }

    private static List<@Nullable Object> valuesOf(StreamMessage message) throws JMSException {
        List<@Nullable Object> values = new ArrayList<>();
        message.reset();
        try {
            while (true) {
                values.add(message.readObject());
            }
        } catch (MessageEOFException end) {
            message.reset();
            return values;
        }
    }
}

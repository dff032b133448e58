package io.lockonce.support.messaging.rocketmq;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.rocketmq.common.message.MessageAccessor;
import org.apache.rocketmq.common.message.MessageConst;
import org.apache.rocketmq.common.message.MessageExt;

/** A message of the classic client's, with what it held before the listener could change it. */
final class SentMessage {

    private final MessageExt message;
    private final byte[] body;
    private final Map<String, String> properties;

    SentMessage(MessageExt message) {
        this.message = message;
        body = Objects.requireNonNullElse(message.getBody(), new byte[0]).clone();
        properties = new HashMap<>(Objects.requireNonNullElse(message.getProperties(), Map.of()));
    }

    void restore() {
        message.setBody(body.clone());
        Map<String, String> restored = new HashMap<>(properties);
        renewStamp(restored);
        MessageAccessor.setProperties(message, restored);
    }

    /** Starts the consume timeout anew, for a try that begins now. */
    void renewStamp() {
        if (message.getProperties() != null) {
            renewStamp(message.getProperties());
        }
    }

    /** With an old stamp, the client sends a waiting message back, which uses up a delivery and runs it twice. */
    private static void renewStamp(Map<String, String> properties) {
        properties.replace(MessageConst.PROPERTY_CONSUME_START_TIMESTAMP, String.valueOf(System.currentTimeMillis()));
    }
}

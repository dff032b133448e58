package io.lockonce.support.messaging.stream;

import io.lockonce.support.messaging.EarlyRetry;
import java.util.Map;
import org.springframework.messaging.Message;

/** Sends early events to the back of a destination that no other group reads. */
interface EarlyCopies {

    /** Returns how often the message has been sent back. */
    EarlyRetry progressOf(Message<?> message);

    /** Makes these headers of the message what they first were, since a function passes them on to what it sends. */
    void restore(Message<?> message, Map<String, Object> headers);

    /** Sends a copy with these further headers, and returns when the broker has it. */
    void send(Message<?> message, Map<String, Long> progress) throws Exception;
}

package io.lockonce.support.messaging.stream;

import java.util.Map;
import java.util.function.BooleanSupplier;
import org.springframework.messaging.Message;

/** Has a binding's early events come again behind the others, in a way that no other group sees. */
interface EarlyEvents {

    /** Makes these headers of the message what they first were, since a function passes them on to what it sends. */
    default void restore(Message<?> message, Map<String, Object> headers) {}

    /**
     * Returns true if the event will come again although it is acknowledged, and false if it counts as failed.
     *
     * @param mayBeChanged whether the application may have changed the payload
     */
    boolean postpone(Message<?> message, boolean mayBeChanged, BooleanSupplier stopping);
}

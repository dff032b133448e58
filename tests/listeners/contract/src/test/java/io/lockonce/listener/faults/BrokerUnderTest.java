package io.lockonce.listener.faults;

import java.time.Duration;
import java.util.List;

/**
 * A running broker, and how an application listens to it. The {@link Driver} calls a public constructor that takes an
 * empty directory.
 */
public interface BrokerUnderTest {
    /** The destination whose listener has {@code @Idempotent}. */
    String PAYMENTS = "payments";

    /** The destination whose listener has {@code @IdempotentTransition}. */
    String NOTICES = "notices";

    /** The destination whose listener calls {@link Ledger#bookOnce}, and has no annotation. */
    String BY_HAND = "by-hand";

    List<String> DESTINATIONS = List.of(PAYMENTS, NOTICES, BY_HAND);

    /** The threads of each listener. */
    int CONCURRENCY = 4;

    /** Returns the consumer's beans. */
    List<Class<?>> listeners();

    /** Returns the consumer's Spring properties. */
    List<String> settings();

    /** Returns once the broker has all the messages. */
    void send(String destination, List<Event> messages) throws Exception;

    /** Counts the messages that are not acknowledged, also those in retry topics. */
    long remaining() throws Exception;

    long deadLetters() throws Exception;

    /** Returns for how long {@link #remaining} can miss a message that the broker is going to deliver again. */
    default Duration hiddenFor() {
        return Duration.ZERO;
    }
}

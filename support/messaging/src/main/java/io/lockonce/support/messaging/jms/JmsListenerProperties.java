package io.lockonce.support.messaging.jms;

import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.Assert;

/**
 * JMS listeners.
 *
 * @param earlyAttempts How often an early event is tried, up to a second apart, before it is left to the broker's own
 *     redelivery and dead-letter queue.
 */
@ConfigurationProperties("lockonce.listener.jms")
record JmsListenerProperties(@DefaultValue("600") int earlyAttempts) {

    JmsListenerProperties {
        Assert.isTrue(earlyAttempts > 0, "lockonce.listener.jms.early-attempts must be at least 1.");
    }
}

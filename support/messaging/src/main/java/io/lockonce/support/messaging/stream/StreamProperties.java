package io.lockonce.support.messaging.stream;

import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.Assert;

/**
 * Spring Cloud Stream's functions.
 *
 * @param requireDeadLetters Whether a failed message is held in place unless its binding has a dead-letter queue. Turn
 *     it off only if your own error handling keeps such messages.
 * @param earlyAttempts How often an early event is tried, up to a second apart, before it counts as failed.
 */
@ConfigurationProperties("lockonce.listener.stream")
record StreamProperties(
        @DefaultValue("true") boolean requireDeadLetters,
        @DefaultValue("600") int earlyAttempts) {

    StreamProperties {
        Assert.isTrue(earlyAttempts > 0, "lockonce.listener.stream.early-attempts must be at least 1.");
    }
}

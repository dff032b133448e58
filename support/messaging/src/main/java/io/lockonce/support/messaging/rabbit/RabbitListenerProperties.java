package io.lockonce.support.messaging.rabbit;

import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.Assert;

/**
 * RabbitMQ listeners.
 *
 * @param earlyAttempts How often an early event is tried, up to a second apart, before it becomes a dead letter.
 * @param deadLetterExchange The dead-letter exchange of the queues that the application does not declare with one, such
 *     as those that get it from a policy.
 */
@ConfigurationProperties("lockonce.listener.rabbit")
record RabbitListenerProperties(
        @DefaultValue("600") int earlyAttempts, @Nullable String deadLetterExchange) {

    RabbitListenerProperties {
        Assert.isTrue(earlyAttempts > 0, "lockonce.listener.rabbit.early-attempts must be at least 1.");
    }
}

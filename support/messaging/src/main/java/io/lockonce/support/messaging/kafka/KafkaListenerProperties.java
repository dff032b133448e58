package io.lockonce.support.messaging.kafka;

import java.util.Set;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.Assert;

/**
 * Kafka listeners.
 *
 * @param requireDeadLetters Whether a failed or early record may leave its partition only for a retry or dead-letter
 *     topic. Turn it off only if your own error handling keeps such records.
 * @param consumeOnlyGroups The consumer groups whose idempotent listeners run in a Kafka transaction, and send nothing
 *     in it.
 * @param earlyAttempts How often an early event is tried, up to a second apart, before it counts as failed. Retry
 *     topics have settings of their own.
 */
@ConfigurationProperties("lockonce.idempotent.kafka")
record KafkaListenerProperties(
        @DefaultValue("true") boolean requireDeadLetters,
        @DefaultValue Set<String> consumeOnlyGroups,
        @DefaultValue("600") int earlyAttempts) {

    KafkaListenerProperties {
        Assert.isTrue(earlyAttempts > 0, "lockonce.idempotent.kafka.early-attempts must be at least 1.");
    }
}

package io.lockonce.idempotent.internal.boot;

import io.lockonce.idempotent.internal.engine.IdempotencySettings;
import io.lockonce.jdbc.SchemaMode;
import io.lockonce.support.expression.Durations;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The settings of idempotency.
 *
 * @param store Where records are kept. If unset, jdbc where there is a DataSource, or else redis.
 * @param retention How long a completed call is remembered, up to 100 years, or "forever". If unset, 8 days for a
 *     business key and 24 hours for the others.
 * @param waitTime How long a duplicate waits for a running call, up to 24h.
 * @param leaseTime How long a record under a lease stays in progress after its JVM has died, from 100ms to 24h.
 * @param prefix Start of every Redis key.
 */
@ConfigurationProperties("lockonce.idempotent")
record IdempotencyProperties(
        @Nullable Store store,
        @Nullable String retention,
        @DefaultValue("10s") Duration waitTime,
        @DefaultValue("30s") Duration leaseTime,
        @DefaultValue("lockonce") String prefix,
        @DefaultValue Jdbc jdbc,
        @DefaultValue Token token,
        @DefaultValue Kafka kafka,
        @DefaultValue Endpoint endpoint) {

    enum Store {
        JDBC,
        REDIS,
        LOCAL
    }

    IdempotencySettings settings(String application) {
        return new IdempotencySettings(
                application,
                retention == null ? null : Durations.parse("retention", retention),
                waitTime,
                leaseTime,
                token.timeToLive());
    }

    /**
     * The JDBC store.
     *
     * @param initializeSchema When to create a missing table.
     * @param transactionManager Bean name of the transaction manager to use where a method names none. Required with
     *     several data sources.
     * @param purgeInterval How often each instance deletes expired rows.
     */
    record Jdbc(
            @DefaultValue("embedded") SchemaMode initializeSchema,
            @Nullable String transactionManager,
            @DefaultValue("1m") Duration purgeInterval) {}

    /**
     * Tokens.
     *
     * @param timeToLive How long an issued token can be used, up to 365 days.
     * @param endpoint Path under which tokens are issued over HTTP, such as /idempotency-tokens. Off if unset.
     */
    record Token(
            @DefaultValue("30m") Duration timeToLive,
            @Nullable String endpoint) {}

    /**
     * Kafka listeners.
     *
     * @param requireDeadLetters Whether a listener with a state machine must have a retry or dead-letter topic. Turn it
     *     off only if your own error handler keeps the records that fail.
     */
    record Kafka(@DefaultValue("true") boolean requireDeadLetters) {}

    /**
     * The Actuator endpoint.
     *
     * @param resolveEnabled Whether the idempotency endpoint may forget keys and mark them completed.
     */
    record Endpoint(@DefaultValue("false") boolean resolveEnabled) {}
}

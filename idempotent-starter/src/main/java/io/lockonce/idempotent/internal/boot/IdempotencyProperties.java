package io.lockonce.idempotent.internal.boot;

import io.lockonce.idempotent.internal.engine.IdempotencySettings;
import io.lockonce.support.expression.Durations;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The settings of idempotency.
 *
 * @param store Where records are kept: jdbc, redis or local. If unset, jdbc where there is a DataSource, or else
 *     redis.
 * @param retention How long a completed call is remembered, up to 100 years, or "forever". If unset, 8 days for a
 *     business key and 24 hours for the others.
 * @param waitTime How long a duplicate waits for a running call, up to 24h.
 * @param leaseTime How long a record under a lease stays in progress after its JVM has died, from 100ms to 24h.
 */
@ConfigurationProperties("lockonce.idempotent")
record IdempotencyProperties(
        @Nullable String store,
        @Nullable String retention,
        @DefaultValue("10s") Duration waitTime,
        @DefaultValue("30s") Duration leaseTime,

        @DefaultValue Token token) {

    IdempotencySettings settings(String application) {
        return new IdempotencySettings(
                application,
                retention == null ? null : Durations.parse("retention", retention),
                waitTime,
                leaseTime,
                token.timeToLive());
    }

    /**
     * Tokens.
     *
     * @param timeToLive How long an issued token can be used, up to 365 days.
     * @param endpoint Path under which tokens are issued over HTTP, such as /idempotency-tokens. Off if unset.
     */
    record Token(
            @DefaultValue("30m") Duration timeToLive,
            @Nullable String endpoint) {}
}

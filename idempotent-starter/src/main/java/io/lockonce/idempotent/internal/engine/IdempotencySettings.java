package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyRequest.Strategy;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The engine's defaults and limits.
 *
 * @param application scopes every record
 * @param retention for every strategy, or null for each one's own default
 * @param leaseTime how long a claim outlives a call that has died
 * @param tokenLifetime how long an issued token can be used
 */
public record IdempotencySettings(
        String application,
        @Nullable Duration retention,
        Duration waitTime,
        Duration leaseTime,
        Duration tokenLifetime) {

    /** Throws an {@link IllegalArgumentException} for a value outside its limits. */
    public IdempotencySettings {
        IdempotencyRequest.ofKey("defaults", "defaults")
                .retention(Objects.requireNonNullElse(retention, Duration.ofDays(1)))
                .waitTime(waitTime);
        requireBetween("lease time", leaseTime, Duration.ofHours(24));
        requireBetween("token's time to live", tokenLifetime, Duration.ofDays(365));
    }

    /** A business key must outlast a provider's retries and a broker's retention, which is a week on Kafka. */
    Duration retentionOf(IdempotencyRequest.Settings asked) {
        Duration usual = asked.strategy() == Strategy.KEY ? Duration.ofDays(8) : Duration.ofHours(24);
        return Objects.requireNonNullElse(asked.retention(), Objects.requireNonNullElse(retention, usual));
    }

    private static void requireBetween(String what, Duration value, Duration max) {
        if (value.compareTo(Duration.ofMillis(100)) < 0 || value.compareTo(max) > 0) {
            throw new IllegalArgumentException(
                    "The " + what + " must be from 100 ms to " + max.toHours() + " hours, but is " + value + ".");
        }
    }
}

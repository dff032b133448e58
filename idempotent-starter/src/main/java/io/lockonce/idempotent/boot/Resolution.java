package io.lockonce.idempotent.boot;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.ResultCodec;
import io.lockonce.idempotent.engine.LocatedRecord;
import io.lockonce.idempotent.result.StoredResult;
import io.lockonce.internal.Keys;
import io.lockonce.support.Durations;
import java.time.Duration;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import org.springframework.util.unit.DataSize;

/**
 * What an operator wants done to a record. Each action is for one state, so that a key which has moved on since the
 * operator looked is left alone.
 *
 * @param write makes the change, and tells whether the record was still as it had been found
 */
record Resolution(String action, KeyState from, KeyState to, Predicate<LocatedRecord> write) {

    /** Throws an {@link IllegalArgumentException} that names what is wrong. */
    static Resolution parse(
            @Nullable String action,
            @Nullable String result,
            @Nullable String retention,
            ResultCodec codec,
            DataSize maxResult) {
        if (action == null || !Set.of("complete", "forget", "forget-completed").contains(action)) {
            throw new IllegalArgumentException("The action is " + (action == null ? "missing" : Keys.quote(action))
                    + ". It must be complete, forget or forget-completed.");
        }
        if (action.equals("complete")) {
            String text = stored(result, codec, maxResult);
            Duration kept = retention(retention);
            return new Resolution(
                    action, KeyState.OUTCOME_UNKNOWN, KeyState.COMPLETED, found -> found.complete(text, kept));
        }

        if (result != null || retention != null) {
            throw new IllegalArgumentException("A result and a retention go only with the action complete.");
        }
        return action.equals("forget")
                ? new Resolution(
                        action, KeyState.OUTCOME_UNKNOWN, KeyState.ABSENT, LocatedRecord::deleteUnlessCompleted)
                : new Resolution(action, KeyState.COMPLETED, KeyState.ABSENT, LocatedRecord::delete);
    }

    private static String stored(@Nullable String result, ResultCodec codec, DataSize max) {
        if (result == null) {
            return StoredResult.of(StoredResult.Kind.NONE, "an operator resolved it without a result")
                    .text();
        }
        if (result.getBytes(UTF_8).length > max.toBytes()) {
            throw new IllegalArgumentException("The result is over lockonce.idempotent.max-result-size.");
        }
        try {
            codec.read(result, Object.class);
        } catch (Exception e) {
            throw new IllegalArgumentException("The result is not JSON. Text needs quotes of its own.", e);
        }
        return StoredResult.of(StoredResult.Kind.VALUE, result).text();
    }

    /** The operation's own retention is not in the record, and a shorter one would let the call run again. */
    private static Duration retention(@Nullable String text) {
        if (text == null) {
            return IdempotencyRequest.FOREVER;
        }
        try {
            // As milliseconds, a number that was meant as seconds would let the call run again far too soon.
            Assert.isTrue(!text.strip().matches("\\+?\\d+"), "It has no unit.");
            Duration retention = Durations.parse("retention", text);
            IdempotencyRequest.ofKey("name", "key").retention(retention);
            return retention;
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "The retention " + Keys.quote(text) + " must be a duration from 100ms to 100 years,"
                            + " with its unit, such as 30d, or forever.",
                    e);
        }
    }
}

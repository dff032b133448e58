package io.lockonce.idempotent.internal.payload;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A payload in two parts.
 *
 * @param values what every record format compares
 * @param details what format 1 left out, such as bound headers
 */
public record DetailedPayload(@Nullable Object values, List<@Nullable Object> details) {

    /** Returns the payload, which without details is the values alone, as in a call of the template. */
    public static @Nullable Object of(@Nullable Object values, List<@Nullable Object> details) {
        return details.stream().allMatch(Objects::isNull) ? values : new DetailedPayload(values, details);
    }
}

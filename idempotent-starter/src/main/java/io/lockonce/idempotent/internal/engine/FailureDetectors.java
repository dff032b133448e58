package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.FailureDetector;
import io.lockonce.idempotent.internal.http.HttpResults;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides which returned values count as failures.
 *
 * @param detectors the application's own
 */
public record FailureDetectors(List<FailureDetector> detectors) {

    /** Returns a test that combines the HTTP status, the detectors, and a call's own condition. */
    public Predicate<@Nullable Object> or(Predicate<@Nullable Object> own) {
        return result -> HttpResults.isFailure(HttpResults.status(result))
                || detects(result)
                || detects(HttpResults.unwrap(result))
                || own.test(result);
    }

    private boolean detects(@Nullable Object value) {
        return value != null && detectors.stream().anyMatch(detector -> detector.isFailure(value));
    }
}

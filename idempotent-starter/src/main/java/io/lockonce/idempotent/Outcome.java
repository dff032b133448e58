package io.lockonce.idempotent;

import org.jspecify.annotations.Nullable;

/**
 * How a transition or a versioned change ended, if it was not refused.
 *
 * @param verdict {@link Verdict#APPLY} if the work ran, or else why it was skipped
 * @param result what the work returned, or null if it was skipped
 * @param <T> the work's result
 */
public record Outcome<T>(Verdict verdict, @Nullable T result) {
    /** Tells whether the work was skipped, as a repeat, as late, or because there was no row to work on. */
    public boolean skipped() {
        return verdict != Verdict.APPLY;
    }

    /** Returns the work's result, or this value if it was skipped. */
    @SuppressWarnings("NullAway") // Null only where the work's own result was.
    public T orElse(T onSkip) {
        return skipped() ? onSkip : result;
    }
}

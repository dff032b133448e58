package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.ConflictingTransitionException;
import io.lockonce.idempotent.IdempotencyConflictException;
import io.lockonce.idempotent.IdempotencyDuplicateException;
import io.lockonce.idempotent.IdempotencyException;
import io.lockonce.idempotent.IdempotencyInProgressException;
import io.lockonce.idempotent.IdempotencyOutcomeUnknownException;
import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.idempotent.VersionConflictException;
import java.util.Locale;
import java.util.concurrent.CancellationException;

/** How a call is counted in metrics. In lower case, these are the values of the {@code outcome} tag. */
enum OutcomeTag {
    EXECUTED,
    FAILED,
    REPLAYED,
    DUPLICATE,
    SKIPPED,
    CONFLICT,
    IN_PROGRESS,
    UNKNOWN,
    REFUSED,
    STORE_ERROR,
    CANCELLED;

    final String tag = name().toLowerCase(Locale.ROOT);

    /**
     * Returns the tag for an exception that Lockonce or the store has thrown. Whatever the work itself throws counts as
     * {@link #FAILED}, even a nested call's refusal.
     */
    static OutcomeTag of(Throwable thrown) {
        if (thrown instanceof IdempotencyConflictException
                || thrown instanceof ConflictingTransitionException
                || thrown instanceof VersionConflictException) {
            return CONFLICT;
        } else if (thrown instanceof IdempotencyDuplicateException) {
            return DUPLICATE;
        } else if (thrown instanceof IdempotencyInProgressException) {
            return IN_PROGRESS;
        } else if (thrown instanceof IdempotencyOutcomeUnknownException) {
            return UNKNOWN;
        } else if (thrown instanceof IdempotencyStoreException) {
            return STORE_ERROR;
        } else if (thrown instanceof CancellationException) {
            return CANCELLED;
        }
        return thrown instanceof IdempotencyException ? REFUSED : FAILED;
    }
}

package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.Outcome;
import org.jspecify.annotations.Nullable;

/**
 * How work or a whole call ended: with a result, or by throwing.
 *
 * @param result null if something was thrown
 * @param outcome how the call is counted in metrics
 */
public record CallResult(@Nullable Object result, @Nullable Throwable thrown, OutcomeTag outcome) {

    /** The result of a change to a row that was a repeat or came late. */
    public static final CallResult SKIPPED = new CallResult(null, null, OutcomeTag.SKIPPED);

    /** Creates the result of work that has run. */
    public CallResult(@Nullable Object result, @Nullable Throwable thrown) {
        this(result, thrown, thrown == null ? OutcomeTag.EXECUTED : OutcomeTag.FAILED);
    }

    /** Returns the result of a call that was stopped by something other than its work. */
    public static CallResult stoppedBy(Throwable thrown) {
        return new CallResult(null, thrown, OutcomeTag.of(thrown));
    }

    /** Returns the result of the template's change to a row. One that was skipped counts as a replay. */
    public static CallResult ofChange(Outcome<?> change) {
        return new CallResult(change, null, change.skipped() ? OutcomeTag.REPLAYED : OutcomeTag.EXECUTED);
    }

    /** Returns the result, or throws what was thrown. */
    public @Nullable Object get() throws Throwable {
        if (thrown != null) {
            throw thrown;
        }
        return result;
    }

    /** Tells whether the result is an earlier call's. */
    public boolean isReplay() {
        return outcome == OutcomeTag.REPLAYED;
    }

    /** Tells whether the work itself has failed, and was not refused. */
    public boolean isFailure() {
        return outcome == OutcomeTag.FAILED;
    }

    CallResult asFailure() {
        return new CallResult(result, thrown, OutcomeTag.FAILED);
    }
}

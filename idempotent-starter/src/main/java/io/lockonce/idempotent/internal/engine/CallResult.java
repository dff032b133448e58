package io.lockonce.idempotent.internal.engine;

import org.jspecify.annotations.Nullable;

/** How work or a whole call ended: with a result, or by throwing. */
public final class CallResult {

    private final @Nullable Object result;
    private final @Nullable Throwable thrown;
    private final CallOutcome callOutcome;

    /** Creates the result of work that has run. */
    public CallResult(@Nullable Object result, @Nullable Throwable thrown) {
        this(result, thrown, thrown == null ? CallOutcome.EXECUTED : CallOutcome.FAILED);
    }

    CallResult(@Nullable Object result, @Nullable Throwable thrown, CallOutcome callOutcome) {
        this.result = result;
        this.thrown = thrown;
        this.callOutcome = callOutcome;
    }

    /** Returns the result of a call that was stopped by something other than its work. */
    public static CallResult stoppedBy(Throwable thrown) {
        return new CallResult(null, thrown, CallOutcome.of(thrown));
    }

    /** Returns the result, which is null if something was thrown. */
    public @Nullable Object result() {
        return result;
    }

    /** Returns what was thrown, if anything. */
    public @Nullable Throwable thrown() {
        return thrown;
    }

    /** Returns the result, or throws what the work threw. */
    public @Nullable Object get() throws Throwable {
        if (thrown != null) {
            throw thrown;
        }
        return result;
    }

    CallOutcome callOutcome() {
        return callOutcome;
    }

    CallResult asFailure() {
        return new CallResult(result, thrown, CallOutcome.FAILED);
    }
}

package io.lockonce.idempotent.engine;

import org.jspecify.annotations.Nullable;

/** How work or a whole call ended: with a result, or by throwing. */
public final class Ending {

    private final @Nullable Object result;
    private final @Nullable Throwable thrown;
    private final Fate fate;

    /** Creates the ending of work that has run. */
    public Ending(@Nullable Object result, @Nullable Throwable thrown) {
        this(result, thrown, thrown == null ? Fate.EXECUTED : Fate.FAILED);
    }

    Ending(@Nullable Object result, @Nullable Throwable thrown, Fate fate) {
        this.result = result;
        this.thrown = thrown;
        this.fate = fate;
    }

    /** Returns the ending of a call that was stopped by something other than its work. */
    public static Ending stoppedBy(Throwable thrown) {
        return new Ending(null, thrown, Fate.of(thrown));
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

    Fate fate() {
        return fate;
    }

    Ending asFailure() {
        return new Ending(result, thrown, Fate.FAILED);
    }
}

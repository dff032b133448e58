package io.lockonce.idempotent;

/** What happens to a change, given the row's current state or version. */
public enum Verdict {
    /** It is the next step, and is applied. */
    APPLY,
    /** The row already has that state or version. The change is skipped. */
    REPEAT,
    /** The row has been there and has moved on, or has a higher version. It is skipped. */
    LATE,
    /** The row can still get there, but other transitions must come first. It is refused. */
    EARLY,
    /** The row can no longer get there, and may never have been there. It is refused. */
    CONFLICT,
    /** There was no row. One is inserted in the target state, and the work is skipped. */
    REMEMBERED
}

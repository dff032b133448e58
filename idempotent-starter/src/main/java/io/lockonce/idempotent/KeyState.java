package io.lockonce.idempotent;

/** What the store knows of a key. */
public enum KeyState {
    /** No record: the key is new, forgotten or expired. */
    ABSENT,
    /** A call is running, under a lease or in a transaction that has yet to commit. */
    RUNNING,
    /**
     * A call under a lease has crashed, or has failed under {@link UnknownOutcome#REJECT}. It may have taken effect.
     */
    OUTCOME_UNKNOWN,
    /** A call has completed. */
    COMPLETED
}

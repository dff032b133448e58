package io.lockonce.idempotent;

/** What the store knows of a key. */
public enum KeyState {
    /** No record: the key is new, forgotten or expired. */
    ABSENT,
    /** A call is running, under a lease or in a transaction that has yet to commit. */
    RUNNING,
    /** A call began under a lease, and was never heard of again, or under {@link UnknownOutcome#REJECT} has failed. */
    OUTCOME_UNKNOWN,
    /** A call has completed. */
    COMPLETED
}

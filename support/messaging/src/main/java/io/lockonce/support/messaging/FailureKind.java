package io.lockonce.support.messaging;

/** Why a message has not taken effect, from the mildest reason to the worst. */
public enum FailureKind {
    /** The message is sound: its first copy still runs, its lock is busy or lost, or a store is down. */
    TRANSIENT,
    /** Another message must take effect first, and may be behind this one. */
    EARLY,
    /** The listener has failed or rolled back, or the message conflicts with an earlier one. */
    FAILED
}

package io.lockonce.support.messaging;

/** Why a message has not taken effect. */
public enum FailureKind {
    /** Nothing is wrong with the message: its first copy is still running, its lock is busy or lost, or a store is down. */
    TRANSIENT,
    /** Another message must take effect first, and may be behind this one. */
    EARLY,
    /** The listener has failed or rolled back, or the message conflicts with an earlier one. */
    FAILED
}

package io.lockonce.idempotent;

/** What a duplicate does when the first call, under a lease, has crashed or failed, and may or may not have acted. */
public enum UnknownOutcome {
    /** Runs the call again. */
    RETRY,
    /**
     * Throws {@link IdempotencyOutcomeUnknownException}, however much time has passed, until somebody calls {@link
     * IdempotencyTemplate#resolve} or {@link IdempotencyTemplate#forget}. Only the exceptions in {@link
     * Idempotent#retryFor} leave the key free.
     */
    REJECT
}

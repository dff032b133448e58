package io.lockonce.idempotent.internal.store;

/** A store's answer to a claim. */
public sealed interface ClaimOutcome {

    /** The caller owns the record, and must run the call. */
    record Claimed() implements ClaimOutcome {}

    /** Another call has the record. */
    record Found(StoredRecord record) implements ClaimOutcome {}

    /** Another call has it, in a transaction that is still open. */
    record Busy() implements ClaimOutcome {}
}

package io.lockonce.idempotent.internal.caller;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.internal.store.StoredRecord;
import java.util.function.Predicate;

/**
 * Whose records a call may write and see.
 *
 * @param scope what goes into the record's id
 * @param digest what a new record says of its user
 * @param mayRead tells from a record's user whether it is this caller's
 */
public record Identity(Caller scope, String digest, Predicate<StoredRecord> mayRead) {}

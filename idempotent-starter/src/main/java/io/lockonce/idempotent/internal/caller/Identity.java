package io.lockonce.idempotent.internal.caller;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.internal.store.StoredRecord;
import java.util.function.Predicate;

/**
 * Whose records a call may write and see.
 *
 * @param scope what goes into the record's id
 * @param digest the user's digest, which a new record stores
 * @param mayRead tells whether a record belongs to this caller
 */
public record Identity(Caller scope, String digest, Predicate<StoredRecord> mayRead) {}

package io.lockonce.idempotent.internal.store;

import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.idempotent.KeyState;

/**
 * A record that has not expired.
 *
 * @param format the version of the layout, which says how the fingerprint and the user were worked out
 * @param result what the call left for its duplicates; empty until it has completed
 */
public record StoredRecord(int format, KeyState state, String owner, String fingerprint, String user, String result) {

    /** The format in which calls are recorded. */
    public static final int FORMAT = 2;

    /** The format of a {@linkplain RecordStore#put note}, so that every release can read an issued token. */
    public static final int NOTE_FORMAT = 1;

    /** What a note has for an owner, a fingerprint and a user. */
    public static final String NOTE = "note";

    /** Returns the record of a claim in this state. */
    public static StoredRecord of(RecordClaim claim, KeyState state, String result) {
        return new StoredRecord(FORMAT, state, claim.owner(), claim.fingerprint(), claim.user(), result);
    }

    /** Returns the format, or throws if it is a later release's. Such a record must be neither read nor replaced. */
    public static int requireKnownFormat(long format) {
        if (format < 1 || format > FORMAT) {
            throw new IdempotencyStoreException(
                    "The idempotency record has format " + format + ", which needs a later release of Lockonce.", null);
        }
        return (int) format;
    }
}

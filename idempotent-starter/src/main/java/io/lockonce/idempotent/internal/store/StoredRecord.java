package io.lockonce.idempotent.internal.store;

import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.idempotent.KeyState;

/**
 * A record that has not expired.
 *
 * @param format the version of the layout, which says how the fingerprint and the user were worked out
 * @param result what the call left for its duplicates. Until it has completed, this is its {@link CallProgress}, or
 *     empty.
 */
public record StoredRecord(int format, KeyState state, String owner, String fingerprint, String user, String result) {

    /** The format in which calls are recorded. */
    public static final int FORMAT = 2;

    /** The format of a {@linkplain RecordStore#put note}, so that every release can read an issued token. */
    public static final int NOTE_FORMAT = 1;

    /** What a note has for an owner, a fingerprint and a user. */
    public static final String NOTE = "note";

    /** Starts the owner of a record that was {@linkplain RecordStore#pause paused}, before its last real owner. */
    public static final String PAUSED = "-";

    /** Tells whether the record is unfinished, and holds a {@link CallProgress}. */
    public boolean hasProgress() {
        return state != KeyState.COMPLETED && !result.isEmpty();
    }

    /** Tells whether its call is known to have ended, so that a retry can take it over at once. */
    public boolean isPaused() {
        return owner.startsWith(PAUSED);
    }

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

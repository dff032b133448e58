package io.lockonce.idempotent.internal.store;

import io.lockonce.idempotent.KeyState;
import io.lockonce.internal.LeaseAnswer;
import java.time.Duration;

/**
 * One call's attempt to own a record.
 *
 * @param id the digest of the key and its scope
 * @param owner unique to this call
 * @param fingerprint the digest of the payload
 * @param user the digest of the user
 * @param lease how long the claim stands without a renewal
 * @param rerun whether the call may run again if its outcome is unknown; if not, its record is kept until resolved
 * @param progress the text of a {@link CallProgress} to start a new record with, or empty
 * @param replaces the owner of a record with an expired lease that this claim takes over, or empty
 */
public record RecordClaim(
        String id,
        String owner,
        String fingerprint,
        String user,
        Duration lease,
        boolean rerun,
        String progress,
        String replaces) {

    /** Stands for "never". It is small enough to be added to a clock, also in Lua. */
    public static final Duration NEVER = Duration.ofDays(10_000 * 365L);

    /** How long a record that can run again is kept at least, after its lease has ended. */
    public static final Duration LAPSED_KEEP = Duration.ofDays(1);

    /** Creates a claim that takes nothing over. */
    public RecordClaim(String id, String owner, String fingerprint, String user, Duration lease, boolean rerun) {
        this(id, owner, fingerprint, user, lease, rerun, "", "");
    }

    /** Returns a claim that takes this record over, if its lease is still expired and its owner is the same. */
    public RecordClaim replacing(StoredRecord lapsed) {
        return new RecordClaim(id, owner, fingerprint, user, lease, rerun, progress, lapsed.owner());
    }

    /** Returns a claim whose record says from the start which call it is. */
    public RecordClaim with(CallProgress start) {
        return new RecordClaim(id, owner, fingerprint, user, lease, rerun, start.text(), replaces);
    }

    /** Returns the claim with a lease that is over at once. */
    public RecordClaim lapsed() {
        return new RecordClaim(id, owner, fingerprint, user, Duration.ZERO, rerun, progress, replaces);
    }

    /** Returns how long the unfinished record is kept: long enough for a stalled owner to complete it. */
    public Duration keep() {
        return rerun ? lease.plus(LAPSED_KEEP) : NEVER;
    }

    /** Returns what to tell the watchdog after an attempt to renew this claim's lease. */
    public LeaseAnswer renewal(boolean renewed) {
        return renewed ? new LeaseAnswer.Extended(lease) : new LeaseAnswer.Gone();
    }

    /** Tells whether this claim replaces the record. */
    public boolean takesOver(StoredRecord record) {
        return record.state() == KeyState.OUTCOME_UNKNOWN && record.owner().equals(replaces);
    }
}

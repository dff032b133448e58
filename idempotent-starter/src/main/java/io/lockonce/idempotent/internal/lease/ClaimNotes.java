package io.lockonce.idempotent.internal.lease;

import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.internal.payload.Sha256;
import io.lockonce.idempotent.internal.store.RecordClaim;
import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.idempotent.internal.store.StoredRecord;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/**
 * Notes in the store about a claim, kept under an id made from the claim's owner. Only a call that finds an unfinished
 * record reads them, so they cost first calls and replays nothing.
 */
record ClaimNotes(RecordStore store) {

    /** Longer than a pool waits between two attempts to connect, and well inside a duplicate's default wait. */
    private static final Duration LONGEST_GRACE = Duration.ofSeconds(6);

    /** What the store's note says about a claim. */
    enum Note {
        NONE,
        /** Its call never ran, since the claim got no answer in time. */
        WITHDRAWN,
        /** Its lease was found expired a moment ago. After an outage, its owner may be about to complete it. */
        IN_GRACE,
        GRACE_OVER
    }

    Note about(StoredRecord unfinished) {
        return switch (store.find(id(unfinished.owner()))
                .map(StoredRecord::state)
                .orElse(KeyState.ABSENT)) {
            case ABSENT -> Note.NONE;
            case COMPLETED -> Note.WITHDRAWN;
            case RUNNING -> Note.IN_GRACE;
            case OUTCOME_UNKNOWN -> Note.GRACE_OVER;
        };
    }

    /** A delayed claim can reach the store after its own release. This note works in either order. */
    void markWithdrawn(RecordClaim claim) {
        store.put(id(claim.owner()), "", claim.rerun() ? claim.lease().plusHours(1) : Duration.ofDays(30));
    }

    /** The grace period is a lease that nobody renews, so that every instance judges it by the store's clock. */
    void startGrace(StoredRecord lapsed, RecordClaim finder) {
        Duration grace = Collections.min(List.of(finder.lease().multipliedBy(2), LONGEST_GRACE));
        store.claim(new RecordClaim(id(lapsed.owner()), finder.owner(), "-", "-", grace, true));
    }

    private static String id(String owner) {
        return Sha256.of("CLAIM", owner);
    }
}

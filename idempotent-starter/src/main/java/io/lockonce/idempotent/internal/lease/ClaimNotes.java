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
 * What the store knows about a claim besides its record, under an id made from its owner. It is read only by a call
 * that finds an unfinished record, so first calls and replays pay nothing for it.
 */
final class ClaimNotes {

    /** Longer than a pool waits between two attempts to connect, and well inside a duplicate's default wait. */
    private static final Duration LONGEST_GRACE = Duration.ofSeconds(6);

    /** What is known. */
    enum Note {
        NONE,
        /** Its call never ran, since the claim got no answer in time. */
        WITHDRAWN,
        /** It was found lapsed a moment ago. After an outage, its owner may be about to complete it. */
        IN_GRACE,
        GRACE_OVER
    }

    private final RecordStore store;

    ClaimNotes(RecordStore store) {
        this.store = store;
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

    /** A release could be overtaken by its own claim. The note holds whichever comes first. */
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

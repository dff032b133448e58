package io.lockonce.idempotent.internal.store;

import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.internal.LeaseAnswer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;

/**
 * Keeps records under leases, outside any transaction and by the store's own clock. Every operation tolerates running
 * twice. All but {@link #renew} block, and throw {@link IdempotencyStoreException} if the outcome is unknown.
 */
public interface RecordStore extends AutoCloseable {

    /** See {@link #listProgress}. */
    int MAX_LISTED = 100_000;

    /**
     * Takes the record if it is absent, expired, already this claim's, or the one that the claim replaces. In the last
     * two cases it keeps its progress.
     */
    ClaimOutcome claim(RecordClaim claim);

    /** Extends the leases of claims that still own their unfinished records, answering in the same order. */
    CompletionStage<List<LeaseAnswer>> renew(List<RecordClaim> claims);

    /** Gives the claim's unfinished record the claim's lease from now on, and tells whether there was one. */
    boolean setLease(RecordClaim claim);

    /** Finishes the owner's record, even after its lease; returns false if the record is no longer the owner's. */
    boolean complete(String id, String owner, String result, Duration retention);

    /** Deletes the owner's record if it is unfinished. */
    void release(String id, String owner);

    /**
     * Writes the progress to the claim's unfinished record, and tells whether there was one. It never replaces a later
     * revision. From then on, a lease does not shorten the time for which the record is kept.
     */
    boolean saveProgress(RecordClaim claim, CallProgress progress);

    /**
     * Ends the lease on the owner's unfinished record, and keeps the record for a retry. It then belongs to {@link
     * StoredRecord#PAUSED} and the owner, so that no late write of the owner's can change it.
     */
    void pause(String id, String owner);

    /**
     * Names the unfinished records that have progress: for each, the digits of the time at which it began, and its id.
     * It may name records that are running or gone, and leave some out beyond {@link #MAX_LISTED}.
     */
    List<String> listProgress();

    /** Pauses the owner's unfinished record if it has steps, and otherwise deletes it. */
    default void giveUp(String id, String owner) {
        find(id).filter(record -> record.owner().equals(owner)).ifPresent(record -> {
            if (CallProgress.hasSteps(record)) {
                pause(id, owner);
            } else {
                release(id, owner);
            }
        });
    }

    /** Writes a note: a completed record that no call owns. It replaces whatever has the id. */
    void put(String id, String text, Duration retention);

    /** Reads a record. */
    Optional<StoredRecord> find(String id);

    /** Deletes the owner's record in any state, and tells whether it was there. */
    boolean delete(String id, String owner);

    /** As {@link #find}, through the thread's transaction if the store takes part in that. */
    default Optional<StoredRecord> findAsCaller(String id) {
        return find(id);
    }

    /** As {@link #delete}, through the thread's transaction if the store takes part in that. */
    default boolean deleteAsCaller(String id, String owner) {
        return delete(id, owner);
    }

    /** Tells whether a transaction that is still open has claimed the id, which no read would show. */
    default boolean isClaimedInTransaction(String id) {
        return false;
    }

    /** Rolls back the open transaction that has claimed the id, and tells whether there was one. */
    default boolean abortTransaction(String id) {
        return false;
    }

    /** Tells whether a result is within the limits that the store is known to have. */
    default boolean fits(String result) {
        return true;
    }

    /** Closes the connections and pauses background work while the application is stopped. A call still reconnects. */
    default void disconnect() {}

    /** Undoes {@link #disconnect}. */
    default void reconnect() {}

    @Override
    void close();
}

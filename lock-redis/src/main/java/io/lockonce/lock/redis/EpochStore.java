package io.lockonce.lock.redis;

import io.lockonce.lock.spi.Claim;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What {@link LockRecovery} needs of a store. Each group of keys has an epoch, which changes whenever the group may
 * have lost data. A caller that knew another epoch starts a grace period, in which the store grants nothing.
 */
interface EpochStore {

    /** For {@code known}: the caller has never seen the group, and so starts no grace period. */
    String FIRST_CONTACT = "";

    int groups();

    int groupOf(String key);

    /**
     * Reads a group's epoch, and ends its grace period if the time is up.
     *
     * @param lastToken the highest that the caller has been given, which later tokens must exceed
     * @param key a key whose holder the report should name, during a grace period
     */
    CompletableFuture<Report> probe(int group, String known, long lastToken, @Nullable String key);

    /**
     * As {@link #probe}, and gives the claim its lock again for at least its lease. That works if the store still has
     * the lock. It also works in a grace period, unless a lock of the group has been granted since the data was lost.
     */
    CompletableFuture<Report> restore(Claim claim, String known, long token);

    /**
     * A store's answer.
     *
     * @param connection equal for two answers only if the server cannot have restarted between them
     * @param server equal for groups that lose their data together
     * @param holder of the key that was asked about, if it has one; after a restore, the claim's owner if it worked
     */
    record Report(
            String epoch,
            boolean inGrace,
            Object connection,
            Object server,
            @Nullable String holder) {}
}

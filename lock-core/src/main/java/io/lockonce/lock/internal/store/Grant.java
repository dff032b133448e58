package io.lockonce.lock.internal.store;

import io.lockonce.lock.spi.Claim;
import java.time.Duration;

/**
 * A store's yes to a claim.
 *
 * @param token the fencing token of the first holder
 * @param sentAt when the request was sent, which is when the lease is taken to begin
 * @param doubtful whether an earlier, unanswered request for the claim may still reach the store
 */
public record Grant(Claim claim, long token, long sentAt, Duration validity, boolean doubtful) {

    /** A store's token is multiplied by this, which leaves a token for each holder that the lease is handed to. */
    public static final long TOKENS = 1024;
}

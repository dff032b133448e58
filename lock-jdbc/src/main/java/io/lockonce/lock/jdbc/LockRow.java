package io.lockonce.lock.jdbc;

import io.lockonce.internal.Digests;
import io.lockonce.lock.spi.Claim;
import java.nio.charset.StandardCharsets;

/**
 * A row of the lock table.
 *
 * @param waits whether it is a waiter in the queue; any other row counts as a holder
 * @param limit how many holders its claim allows at once
 * @param token 0 for a waiter, and for a holder's row that is only reserved so far; negated once it is revoked
 */
record LockRow(String owner, boolean waits, int limit, long token, long arrivedAt, long expiresAt) {

    static final String EXCLUSIVE = "*";

    private static final int DIGEST_CHARS = 48;

    /** Decodes the columns. A row of an unknown kind is treated as an exclusive holder. */
    static LockRow read(String seat, String owner, long token, long arrivedAt, long expiresAt) {
        if (seat.equals(owner)) {
            return new LockRow(owner, true, (int) Math.max(Claim.EXCLUSIVE, token), 0, arrivedAt, expiresAt);
        }
        int colon = seat.indexOf(':');
        int limit = colon < 0 ? Claim.EXCLUSIVE : limitIn(seat.substring(0, colon));
        return new LockRow(owner, false, limit, token, arrivedAt, expiresAt);
    }

    /** Returns what the claim's row has in the {@code seat} column. */
    static String name(Claim claim, boolean waits) {
        if (waits) {
            return claim.owner();
        } else if (!claim.shares()) {
            return EXCLUSIVE;
        }
        String digest = Digests.hex("SHA-256", claim.owner().getBytes(StandardCharsets.UTF_8));
        return claim.limit() + ":" + digest.substring(0, DIGEST_CHARS);
    }

    /** Returns what the claim's new row has in the {@code token} column. */
    static long firstToken(Claim claim, boolean waits) {
        return waits && claim.shares() ? claim.limit() : 0;
    }

    /** Tells whether it has been granted, even if it has been revoked since. */
    boolean isGranted() {
        return token != 0;
    }

    boolean isRevoked() {
        return token < 0;
    }

    private static int limitIn(String text) {
        try {
            return Math.max(Claim.EXCLUSIVE, Integer.parseInt(text));
        } catch (NumberFormatException unknownKind) {
            return Claim.EXCLUSIVE;
        }
    }
}

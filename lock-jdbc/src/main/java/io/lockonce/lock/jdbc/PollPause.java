package io.lockonce.lock.jdbc;

import io.lockonce.lock.spi.Claim;

/**
 * How soon a waiter asks again, since a database sends no wake-ups. The lock stands idle until the first in line asks.
 * So that one asks often while the queue moves, and those behind it ask shortly before their turns can come.
 */
final class PollPause {

    private static final long LEAST_MILLIS = 3;
    private static final long MOST_MILLIS_BEHIND_SLOW_HOLDER = 300;
    private static final double LEAST_MILLIS_A_TURN = 1;

    /** After one slow holder, the queue may move much faster than it has so far. */
    private static final double MOST_MILLIS_A_WAITER = 8;

    /** A crowd of readers enters in one batch, and takes no longer than a few waiters do. */
    private static final double MOST_WAITERS_A_TURN = 5;

    private static final double SHARE_OF_EXPECTED_WAIT = 0.75;

    private PollPause() {}

    static long millisFor(Claim waiter, double turns, KeyRows rows, long now) {
        long waited = now - rows.waiterRowOf(waiter).map(LockRow::arrivedAt).orElse(now);
        long held = now
                - rows.holders().stream().mapToLong(LockRow::arrivedAt).max().orElse(now);
        long unchanged = Math.min(waited, held);
        double behindHolder = Math.min(MOST_MILLIS_BEHIND_SLOW_HOLDER, unchanged / 5.0 + turns * unchanged / 2);
        double behindQueue = SHARE_OF_EXPECTED_WAIT * turns * millisATurn(rows, now);
        return Math.max(LEAST_MILLIS, (long) Math.max(behindHolder, behindQueue));
    }

    /**
     * The first in line has taken about as long to get there as the whole queue now will. A turn that many waiters
     * share takes the database longer. If they asked too early, their questions would slow it down further.
     */
    private static double millisATurn(KeyRows rows, long now) {
        long longestWait =
                rows.waiters().isEmpty() ? 0 : now - rows.waiters().get(0).arrivedAt();
        double turns = Math.max(1, rows.turnsOfAllWaiters());
        double most = MOST_MILLIS_A_WAITER
                * Math.min(MOST_WAITERS_A_TURN, rows.waiters().size() / turns);
        return Math.max(LEAST_MILLIS_A_TURN, Math.min(most, longestWait / turns));
    }
}

package io.lockonce.lock.jdbc;

import io.lockonce.lock.spi.Claim;

/**
 * How soon a waiter asks again, since a database sends no wake-ups. The lock stands idle until the first in line asks.
 * So that one asks often while the queue moves, and those behind it ask at about half the time to their turns.
 */
final class PollPause {

    private static final long LEAST_MILLIS = 3;
    private static final double LEAST_MILLIS_A_TURN = 2;

    private PollPause() {}

    static long millisFor(Claim waiter, KeyRows rows, long now) {
        long waited = now - rows.waiterRowOf(waiter).map(LockRow::arrivedAt).orElse(now);
        long held = now
                - rows.holders().stream().mapToLong(LockRow::arrivedAt).max().orElse(now);
        // The only sign of how long a turn takes.
        long unchanged = Math.min(waited, held);
        double turns = rows.turnsAheadOf(waiter) * Math.max(LEAST_MILLIS_A_TURN, unchanged / 2.0);
        return Math.max(LEAST_MILLIS, unchanged / 5 + (long) turns);
    }
}

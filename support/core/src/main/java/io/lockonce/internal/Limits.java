package io.lockonce.internal;

import java.util.IntSummaryStatistics;
import java.util.PrimitiveIterator;
import java.util.stream.IntStream;

/** The rule by which claims share a key. */
public final class Limits {

    private Limits() {}

    /** Returns how many claims, counted from the first, may hold a key together, given their limits in order. */
    public static int fitting(IntStream limits) {
        int count = 0;
        int lowest = Integer.MAX_VALUE;
        for (PrimitiveIterator.OfInt each = limits.iterator(); each.hasNext(); count++) {
            lowest = Math.min(lowest, each.nextInt());
            if (count >= lowest) {
                break;
            }
        }
        return count;
    }

    /** Tells whether a claim with this limit may hold a key together with all the others. */
    public static boolean haveRoomFor(IntStream others, int limit) {
        IntSummaryStatistics all = IntStream.concat(others, IntStream.of(limit)).summaryStatistics();
        return all.getCount() <= all.getMin();
    }

    /** Returns how many times a key must change hands for waiters with these limits to have had it. */
    public static double turns(IntStream limits) {
        return limits.mapToDouble(limit -> 1.0 / limit).sum();
    }
}

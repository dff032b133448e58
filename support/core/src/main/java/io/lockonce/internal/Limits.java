package io.lockonce.internal;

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
}

package io.lockonce.bench;

import java.util.function.BiFunction;

/**
 * A workload that is run at its usual size and at ten times that.
 *
 * @param dimension what the size counts
 * @param unit the piece of work whose cost is printed
 * @param open makes the workload from the suite's fixture and a size
 */
record ScalingRow<F>(
        String title, int usualSize, String dimension, String unit, BiFunction<F, Integer, ScalingWorkload> open) {

    static final int GROWTH = 10;
}

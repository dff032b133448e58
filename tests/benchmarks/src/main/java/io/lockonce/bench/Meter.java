package io.lockonce.bench;

import java.util.concurrent.Callable;
import java.util.function.DoubleSupplier;

/** Adds up units of work, and the time and Redis CPU that they took. */
final class Meter {

    private final DoubleSupplier redisCpuSeconds;

    private long units;
    private long nanos;
    private double redisSeconds;

    Meter(DoubleSupplier redisCpuSeconds) {
        this.redisCpuSeconds = redisCpuSeconds;
    }

    /** Runs the work, which returns how many units it has completed. */
    void measure(Callable<Integer> work) throws Exception {
        double cpuBefore = redisCpuSeconds.getAsDouble();
        long start = System.nanoTime();
        units += work.call();
        nanos += System.nanoTime() - start;
        redisSeconds += redisCpuSeconds.getAsDouble() - cpuBefore;
    }

    double microsEach() {
        return nanos / 1e3 / units;
    }

    /** Returns NaN on another store. */
    double redisMicrosEach() {
        return redisSeconds * 1e6 / units;
    }
}

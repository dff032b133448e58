package io.lockonce.bench;

/** A workload at one size. Opening and closing it are not measured. */
@FunctionalInterface
interface ScalingWorkload {

    /** Warms up whatever has to be warmed once for each client. */
    default void warmUp() throws Exception {}

    /** Does the work once, and passes the parts that count through the meter. */
    void round(Meter meter) throws Exception;

    default void close() throws Exception {}
}

package io.lockonce.bench;

/**
 * The figures of one row. Waits are in microseconds.
 *
 * @param redisMicros the server's CPU time for each cycle, or NaN on another store
 */
record Result(Contender contender, double cyclesPerSecond, long p50, long p99, long worst, double redisMicros) {}

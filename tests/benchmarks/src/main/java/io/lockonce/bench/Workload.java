package io.lockonce.bench;

/** What the callers do. Each client has connections of its own, as a JVM would. */
enum Workload {
    SOLO(1, 1, false, 0),
    SPREAD(1, 64, false, 0),
    HOT(4, 16, true, 0),
    HOT_WORK(4, 16, true, 1),
    SLOW_WORK(4, 16, true, 5),
    FIRST_CALL(1, 1, false, 0),
    REPLAY(1, 1, true, 0);

    final int clients;
    final int threadsEach;
    final boolean oneKey;
    final int workMillis;

    Workload(int clients, int threadsEach, boolean oneKey, int workMillis) {
        this.clients = clients;
        this.threadsEach = threadsEach;
        this.oneKey = oneKey;
        this.workMillis = workMillis;
    }
}

package io.lockonce.idempotent.internal.engine;

import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;

/** Limits the threads that wait for one key, so that a storm of retries leaves threads and connections for others. */
final class WaitingThreads {

    private static final int PLACES = 16;

    /** A pool has far fewer connections than a server has threads. */
    private static final int PLACES_WITH_A_CONNECTION = 5;

    /** For this long any number may wait, so that every duplicate of a quick call gets its result. */
    static final long UNLIMITED_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Map<String, Crowd> crowds = new HashMap<>();

    private record Crowd(long since, int placesTaken) {}

    /**
     * Takes a place, which {@link #leave} must give back. If there is none, it returns the {@link System#nanoTime} at
     * which the thread must stop waiting, which may have passed.
     */
    synchronized OptionalLong enter(String id, boolean hasConnection) {
        Crowd crowd = crowds.getOrDefault(id, new Crowd(System.nanoTime(), 0));
        int taken = crowd.placesTaken + places(hasConnection);
        if (taken > PLACES) {
            return OptionalLong.of(crowd.since + UNLIMITED_NANOS);
        }
        crowds.put(id, new Crowd(crowd.since, taken));
        return OptionalLong.empty();
    }

    synchronized void leave(String id, boolean hasConnection) {
        crowds.computeIfPresent(id, (same, crowd) -> {
            int taken = crowd.placesTaken - places(hasConnection);
            return taken == 0 ? null : new Crowd(crowd.since, taken);
        });
    }

    private static int places(boolean hasConnection) {
        return hasConnection ? PLACES_WITH_A_CONNECTION : 1;
    }
}

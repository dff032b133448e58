package io.lockonce.integrations;

import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/** How often the work for each key has begun, in any application. No rollback undoes it, as with an outside call. */
final class Runs {

    private static final Map<String, Integer> COUNTS = new ConcurrentHashMap<>();

    private Runs() {}

    static String newKey() {
        return UUID.randomUUID().toString();
    }

    /** Counts a run, and returns its number, from 1. */
    static int next(String key) {
        return COUNTS.merge(key, 1, Integer::sum);
    }

    /** Counts a run, and returns a result that names it. */
    static String result(String key) {
        return "run " + next(key);
    }

    static int of(String key) {
        return COUNTS.getOrDefault(key, 0);
    }
}

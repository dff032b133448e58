package io.lockonce.support.health;

import java.util.Map;
import java.util.TreeMap;
import org.springframework.core.NestedExceptionUtils;

/**
 * The outcome of every check, in terms that both Boot lines can show.
 *
 * @param details for each store, {@code UP}, or {@code DOWN} and why
 */
public record StoreHealth(boolean up, Map<String, String> details) {

    private static final String UP = "UP";

    /** Runs the checks. */
    public static StoreHealth of(Iterable<StoreProbe> probes) {
        Map<String, String> details = new TreeMap<>();
        probes.forEach(probe -> probe.checks().forEach((store, check) -> details.put(store, outcome(check))));
        return new StoreHealth(details.values().stream().allMatch(UP::equals), details);
    }

    private static String outcome(Runnable check) {
        try {
            check.run();
            return UP;
        } catch (RuntimeException e) {
            return "DOWN: " + NestedExceptionUtils.getMostSpecificCause(e);
        }
    }
}

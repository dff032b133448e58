package io.lockonce.support.health;

import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import org.springframework.core.NestedExceptionUtils;

/** A bean that adds a starter's stores to Actuator's {@code lockonce} health indicator. */
@FunctionalInterface
public interface StoreProbe {

    /**
     * Returns a check for each store in use, under a name such as {@code lock.redis}. A check writes nothing, ends
     * within a few seconds, and throws unless the store has answered.
     */
    Map<String, Runnable> checks();

    /**
     * Runs all checks.
     *
     * @param report is given whether all stores are up, and for each one {@code UP}, or {@code DOWN} and the cause
     */
    static <T> T checkAll(Iterable<StoreProbe> probes, BiFunction<Boolean, Map<String, String>, T> report) {
        Map<String, String> details = new TreeMap<>();
        probes.forEach(probe -> probe.checks().forEach((store, check) -> details.put(store, outcome(check))));
        return report.apply(details.values().stream().allMatch("UP"::equals), details);
    }

    private static String outcome(Runnable check) {
        try {
            check.run();
            return "UP";
        } catch (RuntimeException e) {
            return "DOWN: " + NestedExceptionUtils.getMostSpecificCause(e);
        }
    }
}

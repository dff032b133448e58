package io.lockonce.support.health;

import java.util.Map;

/** A bean that adds a starter's stores to Actuator's {@code lockonce} health indicator. */
@FunctionalInterface
public interface StoreProbe {

    /**
     * Returns a check for each store in use, under a name such as {@code lock.redis}. A check writes nothing, ends
     * within a few seconds, and throws unless the store has answered.
     */
    Map<String, Runnable> checks();
}

package io.lockonce.lock.engine;

import io.lockonce.lock.spi.LockBackend;
import java.time.Duration;
import java.util.List;

/** A simulation's store, each JVM's connection to it, and their faults. */
interface Scenario {

    Duration lease();

    long faultsEndAt();

    /** Returns how long the effects of faults, and work that has begun, may last after the faults end. */
    Duration recovery();

    /** Returns a JVM's backend, and plans that JVM's own faults. */
    LockBackend connect(String name, World.Jvm jvm);

    /** Returns how often a holder in this JVM does work that may outlast its lease. */
    default double longWorkOdds(String name) {
        return 0.04;
    }

    /** Returns whatever holds or awaits a lock. */
    List<String> entries();

    /** Tells whether this JVM has a fault that allows it to lose a lock. */
    boolean mayLoseLocks(String name);
}

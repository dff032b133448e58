package io.lockonce.lock.engine;

import io.lockonce.lock.spi.LockBackend;
import java.time.Duration;
import java.util.List;

/** The store of a simulation, each JVM's way to it, and what goes wrong with them until the faults end. */
interface Scenario {

    Duration lease();

    long faultsEndAt();

    /** Returns how long what has gone wrong, and the work that has begun, may outlast the end of the faults. */
    Duration recovery();

    /** Returns a JVM's backend, and plans that JVM's own faults. */
    LockBackend connect(String name, World.Jvm jvm);

    /** Returns whatever holds or awaits a lock. */
    List<String> entries();

    /** Tells whether anything that strikes this JVM is a reason for it to lose a lock. */
    boolean mayLoseLocks(String name);
}

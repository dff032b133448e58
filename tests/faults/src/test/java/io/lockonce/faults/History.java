package io.lockonce.faults;

import io.lockonce.lock.redis.RedisLockBackend;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** What a run has seen. Times are nanoseconds on one monotonic clock, which all processes of a machine share. */
public final class History {

    /**
     * A key was held, and its holder's {@code isHeld()} was true, between {@code from} and {@code to}. The store
     * granted it after {@code asked}.
     */
    public record Hold(String worker, String key, int limit, long token, long asked, long from, long to) {}

    /** From the call of a candidate's {@code onElected} until that of its {@code onRevoked}, or its JVM's death. */
    public record Term(String worker, long token, long from, long to) {}

    /** A call that asked for a lock, and the longest that it may take. */
    public record Wait(String worker, long from, long to, long bound) {}

    /** What a fault may do without breaking a promise. */
    public enum Effect {
        /** Its worker cannot run meanwhile. */
        FREEZES_WORKER,
        /** Its worker cannot reach the store meanwhile. */
        CUTS_WORKER_OFF,
        /** Redis then grants nothing for a grace period, so recovery takes that much longer. */
        STARTS_GRACE_PERIOD,
        /** Every worker may lose its connection to the guarded data or to the idempotency records. */
        DISCONNECTS_ALL
    }

    /**
     * A fault, until it was healed.
     *
     * @param worker the worker that it affected, if that worker is still running, or null
     */
    public record Fault(String name, String worker, Set<Effect> effects, long from, long to) {

        boolean has(Effect effect) {
            return effects.contains(effect);
        }

        /** Returns when the store is free to grant locks again. */
        long over() {
            return to + (has(Effect.STARTS_GRACE_PERIOD) ? RedisLockBackend.DEFAULT_GRACE_PERIOD.toNanos() : 0);
        }
    }

    /** The store lost its locks. A holder that is away from {@code graceFrom} to {@code graceTo} may lose its own. */
    public record DataLoss(long at, long graceFrom, long graceTo) {}

    /** A step that failed because its worker's connection to the guarded data or to the records was broken. */
    public record Disconnection(String worker, long at) {}

    /** A write to the counter that the database has committed. */
    public record Increment(String id, long token, long value) {}

    /** A result of an idempotent call: as a caller got it, or as its effect in the database. */
    public record Payment(String key, String receipt) {}

    public final List<Hold> holds = new ArrayList<>();
    public final List<Term> terms = new ArrayList<>();

    /** The tokens of the leaders' writes, in the order in which the database accepted them. */
    public final List<Long> leaderWrites = new ArrayList<>();

    public final List<Wait> waits = new ArrayList<>();
    public final List<Fault> faults = new ArrayList<>();
    public final List<DataLoss> dataLosses = new ArrayList<>();
    public final List<Disconnection> disconnections = new ArrayList<>();
    public final Set<String> attempted = new HashSet<>();
    public final Set<String> acknowledged = new HashSet<>();
    public final List<Increment> committed = new ArrayList<>();
    public final Set<Payment> replies = new HashSet<>();
    public final List<Payment> effects = new ArrayList<>();
    public final List<String> leftovers = new ArrayList<>();
    public final List<String> surprises = new ArrayList<>();
    public long counter;
    public long acquisitions;
    public long losses;
    public long fenced;
    public long leadersFenced;
}

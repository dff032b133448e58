package io.lockonce.faults;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** What a run has seen. Times are nanoseconds on one monotonic clock, which all processes of a machine share. */
public final class History {

    /**
     * A key was held, and its holder's {@code isHeld()} was true, from then to then. Its grant came after it was
     * asked for.
     */
    public record Hold(String worker, String key, int limit, long token, long asked, long from, long to) {}

    /** A call that asked for a lock, and the longest that it may take. */
    public record Wait(String worker, long from, long to, long bound) {}

    /**
     * A fault, until it was healed.
     *
     * @param worker the one that it struck and that lives on, or null
     * @param froze whether that worker could not run meanwhile
     * @param survivable false where the docs say that the backend can then have two holders
     */
    public record Fault(String name, String worker, boolean froze, boolean survivable, long from, long to) {}

    /** A step that failed because its worker's connection to the guarded data was broken. */
    public record Disconnection(String worker, long at) {}

    /** A write to the counter that the database has committed. */
    public record Increment(String id, long token, long value) {}

    /** A result of an idempotent call: as a caller got it, or as its effect in the database. */
    public record Payment(String key, String receipt) {}

    public final List<Hold> holds = new ArrayList<>();
    public final List<Wait> waits = new ArrayList<>();
    public final List<Fault> faults = new ArrayList<>();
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
}

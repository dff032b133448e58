package io.lockonce.lock;

import io.lockonce.internal.Keys;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The settings of a {@link LockRequest} and their limits. They change only before the request is made. */
final class RequestFields implements Cloneable {

    private static final int MAX_KEYS = 1_000;
    private static final int MAX_PERMITS = 100_000;
    private static final Duration YEAR = Duration.ofDays(365);
    private static final Duration MIN_LEASE = Duration.ofMillis(100);
    private static final Duration MAX_LEASE = Duration.ofHours(24);

    List<String> keys;
    String name = "unnamed";

    @Nullable
    Duration waitTime;

    @Nullable
    Duration leaseTime;

    @Nullable
    String backend;

    boolean lockingReads;
    LockMode mode = LockMode.WRITE;
    int permits = 1;

    @Nullable
    Integer segments;

    @Nullable
    Integer segment;

    @Nullable
    Duration minHold;

    @Nullable
    Duration maxHold;

    RequestFields(List<String> keys) {
        this.keys = keys;
    }

    RequestFields copy() {
        try {
            return (RequestFields) clone();
        } catch (CloneNotSupportedException e) {
            throw new AssertionError(e);
        }
    }

    /** Every JVM takes several keys in this order, which is what rules out deadlock. */
    static List<String> sorted(Collection<String> keys) {
        Set<String> sorted = new TreeSet<>();
        for (String key : keys) {
            sorted.add(Keys.requireValid("lock key", key));
            require(sorted.size() <= MAX_KEYS, () -> "One request can lock up to 1,000 keys, but this has more.");
        }
        require(!sorted.isEmpty(), () -> "There are no keys to lock.");
        return List.copyOf(sorted);
    }

    List<String> lockedKeys() {
        if (segments == null) {
            return keys;
        }
        return segment != null
                ? List.of(segmentKey(segment))
                : IntStream.range(0, segments)
                        .mapToObj(this::segmentKey)
                        .sorted()
                        .toList();
    }

    private String segmentKey(int index) {
        return keys.get(0) + "#" + index;
    }

    void check() {
        checkTimes();
        require(
                permits >= 1 && permits <= MAX_PERMITS,
                () -> "permits must be from 1 to 100,000, but is " + permits + ".");
        require(permits == 1 || mode == LockMode.WRITE, () -> "Readers are not counted, so READ cannot have permits.");
        checkSegments();
        if (minHold != null && !minHold.isZero()) {
            require(
                    waitTime == null || waitTime.isZero(),
                    () -> "minHold cannot have a wait time: a caller that waited would run the job again.");
            require(
                    permits == 1 && mode == LockMode.WRITE,
                    () -> "minHold is for exclusive locks, and cannot have permits or READ.");
        }
    }

    private void checkTimes() {
        require(
                isWithin(waitTime, Duration.ZERO, YEAR) || LockRequest.FOREVER.equals(waitTime),
                () -> "The wait time must be from 0 to 365 days, but is " + waitTime
                        + ". To wait without end, use \"forever\" or LockRequest.FOREVER.");
        require(
                isWithin(leaseTime, MIN_LEASE, MAX_LEASE),
                () -> "The lease time must be from 100 ms to 24 hours, but is " + leaseTime
                        + ". It need not cover the work: a lease is renewed while its holder lives.");
        require(
                isWithin(maxHold, Duration.ofMillis(1), YEAR),
                () -> "maxHold must be from 1 ms to 365 days, but is " + maxHold + ".");
        require(
                isWithin(minHold, Duration.ZERO, maxHold == null ? YEAR : maxHold),
                () -> "minHold must be from 0 to " + (maxHold == null ? "365 days" : "maxHold") + ", but is " + minHold
                        + ".");
    }

    private void checkSegments() {
        if (segments == null) {
            require(segment == null, () -> "Set the number of segments before picking one.");
            return;
        }
        require(
                segments >= 1 && segments <= MAX_KEYS,
                () -> "segments must be from 1 to 1,000, but is " + segments + ".");
        require(keys.size() == 1, () -> "A request cannot have both several keys and segments.");
        require(
                segment == null || (segment >= 0 && segment < segments),
                () -> "There is no segment " + segment + " among " + segments + ", which are numbered from 0.");
        Keys.requireValid("lock key", segmentKey(segments - 1));
    }

    private static boolean isWithin(@Nullable Duration value, Duration least, Duration most) {
        return value == null || (value.compareTo(least) >= 0 && value.compareTo(most) <= 0);
    }

    private static void require(boolean holds, Supplier<String> otherwise) {
        if (!holds) {
            throw new IllegalArgumentException(otherwise.get());
        }
    }
}

package io.lockonce.lock;

import io.lockonce.internal.Keys;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.zip.CRC32;

/**
 * Which lock to take, and how. Immutable: each setting returns a copy, and what is left unset takes its default. A
 * setting that is out of range, or contradicts an earlier one, throws an {@link IllegalArgumentException}.
 */
public final class LockRequest {

    /** The wait that never ends. */
    public static final Duration FOREVER = ChronoUnit.FOREVER.getDuration();

    private final RequestFields fields;

    private LockRequest(RequestFields fields) {
        this.fields = fields;
    }

    /**
     * Asks for the lock with this key. Keys compare exactly, including case and spaces.
     *
     * @throws IllegalArgumentException if the key is null, blank, or longer than 1,024 bytes in UTF-8
     */
    public static LockRequest of(String key) {
        return new LockRequest(new RequestFields(List.of(Keys.requireValid("lock key", key))));
    }

    /**
     * Asks for all of these locks or none, within one wait. Their order does not matter, and such requests never
     * deadlock with each other.
     *
     * @throws IllegalArgumentException unless there are from 1 to 1,000 different keys, each as for {@link #of(String)}
     */
    public static LockRequest of(Collection<String> keys) {
        return new LockRequest(new RequestFields(RequestFields.sorted(keys)));
    }

    /** Returns the key, or the first of several. */
    public String key() {
        return fields.keys.get(0);
    }

    /** Asks for another lock with the same settings. */
    public LockRequest key(String key) {
        return with(copy -> copy.keys = List.of(Keys.requireValid("lock key", key)));
    }

    /** Returns the keys that would be locked, sorted. Segment {@code i} of {@code key} is the lock {@code key#i}. */
    public List<String> keys() {
        return fields.lockedKeys();
    }

    /** Asks for other locks with the same settings, as {@link #of(Collection)} does. */
    public LockRequest keys(Collection<String> keys) {
        return with(copy -> copy.keys = RequestFields.sorted(keys));
    }

    /** Returns the name, which is {@code unnamed} unless set. */
    public String name() {
        return fields.name;
    }

    /** Names this kind of lock in metrics and traces, such as {@code order}. It is no part of the key. */
    public LockRequest name(String name) {
        return with(copy -> copy.name = Keys.requireValid("lock name", name));
    }

    /** Returns the wait, if one is set. */
    public Optional<Duration> waitTime() {
        return Optional.ofNullable(fields.waitTime);
    }

    /** Sets how long to wait for the lock: from zero, which asks the store once, to 365 days, or {@link #FOREVER}. */
    public LockRequest waitTime(Duration waitTime) {
        return with(copy -> copy.waitTime = Objects.requireNonNull(waitTime, "waitTime"));
    }

    /** Returns the lease, if one is set. */
    public Optional<Duration> leaseTime() {
        return Optional.ofNullable(fields.leaseTime);
    }

    /**
     * Sets how long the lock outlives a holder that has died, from 100 ms to 24 hours. It does not limit a live
     * holder, whose lease is renewed. On ZooKeeper the session timeout takes its place.
     */
    public LockRequest leaseTime(Duration leaseTime) {
        return with(copy -> copy.leaseTime = Objects.requireNonNull(leaseTime, "leaseTime"));
    }

    /** Returns the backend's name, if one is set. */
    public Optional<String> backend() {
        return Optional.ofNullable(fields.backend);
    }

    /** Chooses a backend by name, in any letter case. The same key on two backends is two locks. */
    public LockRequest backend(String backend) {
        return with(copy -> copy.backend = backend);
    }

    /** Tells whether the work has been declared to use locking reads. */
    public boolean lockingReads() {
        return fields.lockingReads;
    }

    /**
     * Declares that the work reads the data under this lock only with locking reads, such as {@code SELECT ... FOR
     * UPDATE}. The lock may then be taken inside a REPEATABLE READ transaction, whose snapshot can be older than it,
     * and the caches of JPA and MyBatis are left as they are.
     */
    public LockRequest lockingReads(boolean lockingReads) {
        return with(copy -> copy.lockingReads = lockingReads);
    }

    /** Returns the mode, which is {@link LockMode#WRITE} unless set. */
    public LockMode mode() {
        return fields.mode;
    }

    /** Sets the mode. A reader that asks for the same key as a writer is refused at once, since two would deadlock. */
    public LockRequest mode(LockMode mode) {
        return with(copy -> copy.mode = Objects.requireNonNull(mode, "mode"));
    }

    /** Returns the number of permits, which is 1 unless set. */
    public int permits() {
        return fields.permits;
    }

    /**
     * Lets up to this many hold the key at once, from 1 to 100,000. Where holders disagree, the lowest number counts.
     * A nested call shares its caller's permit.
     */
    public LockRequest permits(int permits) {
        return with(copy -> copy.permits = permits);
    }

    /** Returns the number of segments, if the key has any. */
    public OptionalInt segments() {
        return fields.segments == null ? OptionalInt.empty() : OptionalInt.of(fields.segments);
    }

    /**
     * Splits the key into this many locks, from 1 to 1,000. The request is for all of them, unless {@link #segmentBy},
     * {@link #segment(int)} or {@link LockTemplate#executeOnAnySegment} picks one. The key without segments is another
     * lock.
     */
    public LockRequest segments(int segments) {
        if (fields.segment != null) {
            throw new IllegalArgumentException("The number of segments cannot change once a segment is picked.");
        }
        return with(copy -> copy.segments = segments);
    }

    /** Returns the segment, if one is picked. */
    public OptionalInt segment() {
        return fields.segment == null ? OptionalInt.empty() : OptionalInt.of(fields.segment);
    }

    /** Picks one of the {@link #segments(int)}, which are numbered from 0. */
    public LockRequest segment(int segment) {
        return with(copy -> copy.segment = segment);
    }

    /**
     * Picks the segment that this text falls in: the CRC-32 of its UTF-8 bytes, modulo the {@link #segments(int)}. That
     * is the same in every JVM and every release.
     */
    public LockRequest segmentBy(String text) {
        CRC32 hash = new CRC32();
        hash.update(Keys.requireValid("text for segmentBy", text).getBytes(StandardCharsets.UTF_8));
        return segment((int) (hash.getValue() % segments().orElse(1)));
    }

    /** Returns the minimum hold, if one is set. */
    public Optional<Duration> minHold() {
        return Optional.ofNullable(fields.minHold);
    }

    /**
     * Keeps the lock taken until this long after the work began, up to 365 days, even if the work fails or the JVM
     * exits. The request then does not wait.
     */
    public LockRequest minHold(Duration minHold) {
        return with(copy -> copy.minHold = Objects.requireNonNull(minHold, "minHold"));
    }

    /** Returns the maximum hold, if one is set. */
    public Optional<Duration> maxHold() {
        return Optional.ofNullable(fields.maxHold);
    }

    /** Ends renewal this long after the work began, up to 365 days. Work that is still running loses the lock. */
    public LockRequest maxHold(Duration maxHold) {
        return with(copy -> copy.maxHold = Objects.requireNonNull(maxHold, "maxHold"));
    }

    private LockRequest with(Consumer<RequestFields> change) {
        RequestFields copy = fields.copy();
        change.accept(copy);
        copy.check();
        return new LockRequest(copy);
    }

    @Override
    public String toString() {
        return "LockRequest " + Keys.quote(key());
    }
}

package io.lockonce.idempotent.internal.payload;

import io.lockonce.idempotent.ResultCodec;
import java.io.InputStream;
import java.util.IdentityHashMap;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/**
 * One pass over a payload, for either format. It finds cycles, and keeps the work within limits.
 *
 * <p>A payload can be far larger written out than in memory, since one part can be reached in many ways. So the digests
 * of large parts are kept and used again. That does not help with a text, which is hashed along with its holder, or in
 * a tangle of cycles, where a part can have another digest for each way to it. So all work is counted too. Once a
 * payload proves large, the pass stops hashing and only counts, which is quick. If it ends within the limits, a second
 * pass makes the digest.
 */
final class PayloadWalk {

    private static final int WORK_BEFORE_COUNTING = 16_000_000;
    private static final byte[] NO_DIGEST = {};

    final ResultCodec json;

    private final boolean mayOnlyCount;
    private final PayloadSize size = new PayloadSize();

    /** The parts from the root to the one being read. */
    private final IdentityHashMap<Object, Visit> path = new IdentityHashMap<>(4);

    private Visit current = new Visit(null, -1, 0, 0);

    // Most payloads need neither.
    private @Nullable IdentityHashMap<Object, Known> known;
    private @Nullable IdentityHashMap<Object, String> files;

    /** Makes a digest in one format. */
    @FunctionalInterface
    interface Format {
        String digest(PayloadWalk walk) throws Exception;
    }

    /**
     * The digest of a part that has been read.
     *
     * @param values how many were counted within it
     * @param levels how far they are nested
     * @param onlyWithin for a part on a cycle, the holder in which it was read; elsewhere its digest may differ
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    record Known(
            byte[] digest,
            long values,
            int levels,
            @Nullable Visit onlyWithin) {}

    private static final class Visit {
        final @Nullable Visit holder;
        final int depth;
        final long valuesBefore;
        final long workBefore;

        /** The smallest depth that the part refers back to. */
        int outermostReference = Integer.MAX_VALUE;

        /** The greatest depth of a value within the part. */
        int deepest;

        Visit(@Nullable Visit holder, int depth, long valuesBefore, long workBefore) {
            this.holder = holder;
            this.depth = depth;
            this.valuesBefore = valuesBefore;
            this.workBefore = workBefore;
        }
    }

    private PayloadWalk(ResultCodec json, boolean mayOnlyCount, @Nullable IdentityHashMap<Object, String> files) {
        this.json = json;
        this.mayOnlyCount = mayOnlyCount;
        this.files = files;
    }

    static String digest(ResultCodec json, Format format) throws Exception {
        PayloadWalk first = new PayloadWalk(json, true, null);
        String digest = format.digest(first);
        if (!first.isOnlyCounting()) {
            return digest;
        }
        first.known = null;
        return format.digest(new PayloadWalk(json, false, first.files));
    }

    /** Once true it stays true, and what the pass returns is thrown away. */
    boolean isOnlyCounting() {
        return mayOnlyCount && size.work() > WORK_BEFORE_COUNTING;
    }

    /** Returns the hasher's digest, if this pass needs one. */
    byte[] finish(Hasher hasher) {
        if (isOnlyCounting()) {
            hasher.abandon();
            return NO_DIGEST;
        }
        return hasher.finish();
    }

    /** Counts a value of the part that is being read. */
    void count() {
        count(1, 0);
    }

    /** Counts all that is within a part as if it had been read again. */
    void countAgain(Known part) {
        count(part.values(), part.levels());
    }

    private void count(long values, int levels) {
        size.addValues(values);
        current.deepest = Math.max(current.deepest, current.depth + 1 + levels);
        PayloadSize.requireDepth(current.deepest);
    }

    /** Counts the length of a text, a number or bytes, and tells whether this pass need not read the value. */
    boolean countAndSkip(Object value) {
        return size.addLengthOf(value) && isOnlyCounting();
    }

    /** Reads each file once. Its size is not counted, since it is neither held in memory nor read again. */
    String digestOfFile(Object file, Callable<InputStream> content) throws Exception {
        if (files == null) {
            files = new IdentityHashMap<>(2);
        }
        String digest = files.get(file);
        if (digest == null) {
            digest = Sha256.of(content.call());
            files.put(file, digest);
        }
        return digest;
    }

    /** Returns how many levels further out this part is being read already, or else 0. */
    int referTo(Object part) {
        Visit ancestor = path.get(JsonViews.identityOf(part));
        if (ancestor == null) {
            return 0;
        }
        current.outermostReference = Math.min(current.outermostReference, ancestor.depth);
        return current.depth + 1 - ancestor.depth;
    }

    /** Returns what the part has come to before, if that is sure to hold here too. */
    @Nullable
    Known recall(Object part) {
        Known earlier = known == null ? null : known.get(JsonViews.identityOf(part));
        return earlier != null && (earlier.onlyWithin() == null || earlier.onlyWithin() == current) ? earlier : null;
    }

    void enter(Object part) {
        current = new Visit(current, current.depth + 1, size.values(), size.work());
        path.putIfAbsent(JsonViews.identityOf(part), current);
    }

    /** Ends the part that was entered last, and returns the digest of what the hasher was given for it. */
    byte[] leave(Object part, Hasher hasher) {
        byte[] digest = finish(hasher);
        Object identity = JsonViews.identityOf(part);
        Visit left = current;
        path.remove(identity, left);
        current = Objects.requireNonNull(left.holder);
        current.outermostReference = Math.min(current.outermostReference, left.outermostReference);
        current.deepest = Math.max(current.deepest, left.deepest);
        if (size.work() - left.workBefore > PayloadSize.LITTLE_WORK) {
            if (known == null) {
                known = new IdentityHashMap<>();
            }
            Visit onlyWithin = left.outermostReference <= left.depth ? current : null;
            known.put(
                    identity,
                    new Known(digest, size.values() - left.valuesBefore, left.deepest - left.depth, onlyWithin));
        }
        return digest;
    }
}

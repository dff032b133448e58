package io.lockonce.lock.etcd;

import com.google.protobuf.ByteString;
import io.etcd.jetcd.api.KVGrpc;
import io.etcd.jetcd.api.TxnResponse;
import io.lockonce.internal.Limits;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.Claim;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One claim's place in its key's queue. It decides for each of the engine's polls whether etcd must be asked at all.
 *
 * <p>A waiter watches the nearest entry that keeps it out by itself, so a release wakes only the next. A permit among
 * permits has no such entry. It watches the whole queue, and counts the deletions until it fits.
 */
final class QueuedClaim implements Watches.Listener {

    /** A waiter reads its queue again to name the holder only up to this length, to spare the servers. */
    private static final int MAX_POLLED_QUEUE = 100;

    /** What all claims of a backend share. */
    record Parts(Connection connection, Leases leases, Watches watches, LocalWaiters waiters, Requests requests) {}

    private enum Step {
        /** It joins only where it would enter. Refused tries would otherwise keep each other out of a free lock. */
        TRY,
        WRITE,
        READ,
        NONE
    }

    private final Claim claim;
    private final Parts parts;
    private final Runnable wake;
    private volatile long token;
    private volatile boolean joined;
    private volatile boolean inDoubt;

    // Guarded by this.
    private Leases.@Nullable Lease lease;
    private Watches.@Nullable Watch watch;
    private List<QueueEntry> ahead = new ArrayList<>();
    private boolean watchesQueue;
    private boolean isShort;
    private boolean mayEnter;
    private boolean ended;

    /** The revision that {@link #ahead} was read at. If it is below {@link #seenUpTo}, a deletion may be missing. */
    private long readAt;

    private long seenUpTo;

    QueuedClaim(Claim claim, Parts parts, Runnable wake) {
        this.claim = claim;
        this.parts = parts;
        this.wake = wake;
    }

    /** Returns 0 unless it has been granted. */
    long token() {
        return token;
    }

    /** Stops watching, and tells whether a write of this claim may still be on its way. */
    synchronized boolean end() {
        ended = true;
        stopWatching();
        return inDoubt;
    }

    /** Tells whether etcd may have its entry. */
    boolean mayBeInStore() {
        return joined || inDoubt;
    }

    CompletableFuture<AcquireOutcome> acquire(boolean mayWait, long calledAt) {
        return switch (mayWait ? nextStep() : Step.TRY) {
            case TRY -> write(Step.TRY, false, calledAt);
            case WRITE -> write(Step.WRITE, true, calledAt);
            case READ -> read(calledAt);
            case NONE -> {
                parts.connection.probeIfQuiet(parts.requests.probe());
                yield CompletableFuture.completedFuture(taken());
            }
        };
    }

    private synchronized Step nextStep() {
        if (lease == null || lease.isDueForRenewal() || mayEnter || token > 0) {
            return Step.WRITE;
        }
        boolean holderMayChange = !watchesQueue && ahead.size() > 1 && isShort;
        return watch == null || !watch.isOpen() || readAt < seenUpTo || holderMayChange ? Step.READ : Step.NONE;
    }

    /** Every grant comes from a write, which gives the entry a whole lease. */
    private CompletableFuture<AcquireOutcome> write(Step step, boolean mayWait, long calledAt) {
        return parts.leases.with(
                claim.lease(),
                fresh -> parts.connection
                        .call(
                                KVGrpc.getTxnMethod(),
                                parts.requests.join(claim, fresh, step == Step.TRY),
                                () -> inDoubt = true)
                        .thenCompose(reply -> afterWrite(reply, step, fresh, mayWait, calledAt)));
    }

    private CompletableFuture<AcquireOutcome> afterWrite(
            TxnResponse reply, Step step, Leases.Lease written, boolean mayWait, long calledAt) {
        if (!reply.getSucceeded()) {
            return CompletableFuture.completedFuture(new AcquireOutcome.Taken());
        }
        List<QueueEntry> queue = QueueEntry.inOrder(Requests.queueAfterJoin(reply));
        int place = placeIn(queue);
        if (step == Step.TRY && !Requests.wasFree(reply)) {
            return place >= 0 || fitsBehind(queue)
                    ? write(Step.WRITE, false, calledAt)
                    : CompletableFuture.completedFuture(
                            new AcquireOutcome.Taken(queue.get(0).owner()));
        }
        joined = true;
        long revision = reply.getHeader().getRevision();
        return CompletableFuture.completedFuture(
                holds(queue, place)
                        ? grant(queue.get(place), revision, written.leftAt(calledAt))
                        : waitIn(queue, revision, written, mayWait));
    }

    private CompletableFuture<AcquireOutcome> read(long calledAt) {
        return parts.connection.read(parts.requests.queue(claim.key())).thenCompose(reply -> {
            List<QueueEntry> queue = QueueEntry.inOrder(reply);
            int place = placeIn(queue);
            return place < 0 || holds(queue, place)
                    ? write(Step.WRITE, true, calledAt)
                    : CompletableFuture.completedFuture(
                            waitIn(queue, reply.getHeader().getRevision(), null, true));
        });
    }

    private boolean fitsBehind(List<QueueEntry> others) {
        return Limits.haveRoomFor(others.stream().mapToInt(QueueEntry::limit), claim.limit());
    }

    private int placeIn(List<QueueEntry> queue) {
        return queue.stream().map(QueueEntry::owner).toList().indexOf(claim.owner());
    }

    private static boolean holds(List<QueueEntry> queue, int place) {
        return place < QueueEntry.holders(queue) && !queue.get(place).revoked();
    }

    private synchronized AcquireOutcome grant(QueueEntry own, long revision, Duration validity) {
        stopWatching();
        readAt = Math.max(readAt, revision);
        token = own.token();
        return new AcquireOutcome.Granted(own.token(), validity);
    }

    private AcquireOutcome waitIn(
            List<QueueEntry> queue, long revision, Leases.@Nullable Lease written, boolean mayWait) {
        boolean unsure;
        synchronized (this) {
            lease = written != null ? written : lease;
            // An older reply can arrive after a newer one, or after a deletion.
            if (revision >= readAt) {
                ahead = new ArrayList<>(queue.subList(0, placeIn(queue)));
                isShort = queue.size() <= MAX_POLLED_QUEUE;
                readAt = revision;
                mayEnter = false;
                token = 0;
            }
            if (mayWait && !ended && token == 0 && !mayEnter) {
                watchAhead();
            }
            unsure = readAt < seenUpTo;
        }
        if (unsure && mayWait) {
            wake.run();
        }
        return taken();
    }

    private void watchAhead() {
        Optional<QueueEntry> blocker = ahead.stream()
                .filter(other -> !claim.shares() || other.limit() == Claim.EXCLUSIVE)
                .reduce((farther, nearer) -> nearer);
        ByteString queue = parts.requests.layout().queue(claim.key());
        ByteString start = blocker.map(QueueEntry::name).orElse(queue);
        if (watch == null || !watch.isOpen() || !watch.start.equals(start)) {
            stopWatching();
            watchesQueue = blocker.isEmpty();
            parts.waiters.add(claim.key(), this);
            watch = parts.watches.open(
                    parts.connection, start, watchesQueue ? KeyLayout.endOf(queue) : ByteString.EMPTY, this);
        }
    }

    private void stopWatching() {
        if (watch != null) {
            watch.close();
            watch = null;
            parts.waiters.remove(claim.key(), this);
        }
    }

    private synchronized AcquireOutcome taken() {
        double turns =
                Limits.turns(ahead.stream().skip(QueueEntry.holders(ahead)).mapToInt(QueueEntry::limit));
        boolean known = !ahead.isEmpty() && (watchesQueue || isShort || ahead.size() == 1);
        return new AcquireOutcome.Taken(known ? ahead.get(0).owner() : null, (int) turns);
    }

    /** Makes the next poll read the queue, unless the last read is as new as this. */
    synchronized void changedAt(long revision) {
        seenUpTo = Math.max(seenUpTo, revision);
    }

    /** What was deleted between the read and the start of the watch shows only in another read. */
    @Override
    public void started(long revision) {
        synchronized (this) {
            changedAt(revision);
            if (seenUpTo <= readAt) {
                return;
            }
        }
        wake.run();
    }

    @Override
    public void deleted(ByteString name, long revision) {
        synchronized (this) {
            // A list that was complete stays so, and is now newer than any read from before this deletion.
            if (readAt >= seenUpTo) {
                readAt = Math.max(readAt, revision);
            }
            changedAt(revision);
            if (!ahead.removeIf(entry -> entry.name().equals(name) && entry.token() < revision)) {
                return;
            }
            if (watchesQueue && !fitsBehind(ahead)) {
                return;
            }
            mayEnter = true;
            stopWatching();
        }
        wake.run();
    }
}

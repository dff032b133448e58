package io.lockonce.lock.zookeeper;

import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.spi.Claim;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The claims that have, or may have, a node. Operations on one claim run in order, so a release never runs before the
 * create that it must undo, and two acquires never make two nodes.
 */
final class ClaimRegistry {

    private static final int MAX_TRANSACTION = Integer.getInteger("jute.maxbuffer", 0xFFFFF);

    private final Function<Claim, QueuedClaim> factory;
    private final Map<Claim, Entry> entries = new HashMap<>();
    private long pathBytes;

    ClaimRegistry(Function<Claim, QueuedClaim> factory) {
        this.factory = factory;
    }

    <T> CompletableFuture<T> runInOrder(Claim claim, Function<QueuedClaim, CompletableFuture<T>> operation) {
        CompletableFuture<Void> done = new CompletableFuture<>();
        Entry before;
        Entry entry;
        synchronized (this) {
            before = entries.get(claim);
            entry = new Entry(before == null ? factory.apply(claim) : before.queued(), done);
            entries.put(claim, entry);
            if (before == null) {
                pathBytes += entry.queued().pathBytes();
            }
        }
        CompletableFuture<Void> turn = before == null ? CompletableFuture.completedFuture(null) : before.done();
        return turn.thenCompose(ready -> operation.apply(entry.queued())).whenComplete((result, failure) -> {
            removeIfNotInStore(entry);
            done.complete(null);
        });
    }

    synchronized @Nullable Node heldBy(Claim claim) {
        Entry entry = entries.get(claim);
        return entry == null ? null : entry.queued().held();
    }

    /**
     * Refuses a new node that could harm the ensemble. A server ends a session with one transaction that lists all of
     * its nodes, and does not check that it fits: one that is too large stops the servers, and their restart too.
     */
    synchronized void requireRoom() {
        if (pathBytes > MAX_TRANSACTION * 0.9) {
            throw new LockBackendException(
                    "This JVM holds or awaits as many keys as one ZooKeeper session can safely have. Use fewer or"
                            + " shorter keys at a time, or raise the system property jute.maxbuffer on all servers"
                            + " and clients.",
                    null);
        }
    }

    synchronized List<QueuedClaim> all() {
        return entries.values().stream().map(Entry::queued).toList();
    }

    /** Returns the claims whose release has failed and is not being tried at the moment. */
    synchronized List<Claim> failedReleases() {
        return entries.values().stream()
                .filter(entry -> entry.done().isDone() && entry.queued().isReleasing())
                .map(entry -> entry.queued().claim)
                .toList();
    }

    private synchronized void removeIfNotInStore(Entry entry) {
        QueuedClaim queued = entry.queued();
        if (!queued.mayBeInStore() && entries.remove(queued.claim, entry)) {
            pathBytes -= queued.pathBytes();
        }
    }

    private record Entry(QueuedClaim queued, CompletableFuture<Void> done) {}
}

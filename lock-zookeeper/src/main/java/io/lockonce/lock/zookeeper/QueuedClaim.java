package io.lockonce.lock.zookeeper;

import static io.lockonce.lock.zookeeper.Session.ANY_VERSION;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.lockonce.internal.Stages;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.Claim;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.apache.curator.utils.ZKPaths;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.Watcher.WatcherType;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/**
 * One claim's place in its key's queue, from creating its node to deleting it. {@link ClaimRegistry} runs only one
 * operation on it at a time.
 */
final class QueuedClaim {

    /** A waiter reads its queue again to name the holder only up to this length, to spare the servers. */
    private static final int MAX_POLLED_QUEUE = 100;

    final Claim claim;

    private final String queue;
    private final Runnable wake;
    private volatile @Nullable Node node;
    private volatile List<Watch> watches = List.of();
    private volatile boolean granted;
    private volatile boolean releasing;
    private volatile @Nullable String holder;
    private volatile int turnsAhead;

    /** Whether the holder can change without firing this claim's watch, so that its name must be read again. */
    private volatile boolean pollsHolder;

    /** Whether a create may have succeeded although no reply came. */
    private volatile boolean inDoubt;

    QueuedClaim(Claim claim, String queue, Runnable wake) {
        this.claim = claim;
        this.queue = queue;
        this.wake = wake;
    }

    /** Returns the node if the claim has been granted and not released. */
    @Nullable
    Node held() {
        return granted ? node : null;
    }

    /** Returns what the node's path adds to a transaction: its text, the sequence number and a length. */
    int pathBytes() {
        return pathPrefix().length() + 10 + Integer.BYTES;
    }

    boolean mayBeInStore() {
        return node != null || inDoubt;
    }

    /** Tells whether the last operation on this claim was to remove its node. */
    boolean isReleasing() {
        return releasing;
    }

    CompletableFuture<AcquireOutcome> acquire(Connection connection, boolean mayWait, long calledAt) {
        releasing = false;
        List<Watch> current = watches;
        if (mayWait && !current.isEmpty() && current.stream().allMatch(Watch::isPending)) {
            if (pollsHolder) {
                connection
                        .session()
                        .thenCompose(session -> session.queueEntries(queue))
                        .thenAccept(this::noteQueue);
            }
            return taken();
        }
        stopWatching();
        return connection.session().thenCompose(session -> new Attempt(session, mayWait, calledAt).run());
    }

    /** Deletes the node in the current session, because the server may still keep the one that created it. */
    CompletableFuture<Void> release(Connection connection) {
        releasing = true;
        granted = false;
        stopWatching();
        return mayBeInStore() ? connection.session().thenCompose(this::remove) : completedFuture(null);
    }

    private void noteQueue(List<QueueEntry> all) {
        boolean direct = all.size() > 1 && all.get(1).owner().equals(claim.owner());
        pollsHolder = !direct && all.size() <= MAX_POLLED_QUEUE;
        holder = all.isEmpty() || !(direct || pollsHolder) || all.get(0).owner().equals(claim.owner())
                ? null
                : all.get(0).owner();
        turnsAhead = QueueEntry.turnsAheadOf(claim, all);
    }

    private CompletableFuture<AcquireOutcome> taken() {
        return completedFuture(new AcquireOutcome.Taken(holder, turnsAhead));
    }

    private String pathPrefix() {
        return queue + "/" + QueueEntry.namePrefix(claim);
    }

    private void stopWatching() {
        List<Watch> current = watches;
        watches = List.of();
        current.forEach(Watch::remove);
    }

    private CompletableFuture<Void> remove(Session session) {
        granted = false;
        Node known = node;
        CompletableFuture<Void> removed;
        if (known == null) {
            removed = ownPaths(session).thenCompose(paths -> delete(session, paths));
        } else if (known.alone()) {
            removed = session.multi(List.of(Op.delete(known.path(), ANY_VERSION), Op.delete(queue, ANY_VERSION)))
                    .thenCompose(reply ->
                            reply.is(Code.OK) ? completedFuture(null) : delete(session, List.of(known.path())));
        } else {
            removed = delete(session, List.of(known.path()));
        }
        return removed.thenRun(() -> {
            node = null;
            inDoubt = false;
        });
    }

    /** Deletes the nodes, and their parent unless it has other children. */
    private CompletableFuture<Void> delete(Session session, List<String> paths) {
        var children =
                Stages.each(paths, path -> session.delete(path).thenAccept(reply -> reply.requireOkOr(Code.NONODE)));
        return session.delete(queue).thenAcceptBoth(children, (reply, deleted) -> {
            if (reply.isInDoubt()) {
                throw reply.failure();
            }
        });
    }

    private CompletableFuture<List<String>> ownPaths(Session session) {
        return session.latestEntries(queue)
                .thenApply(entries -> entries.stream()
                        .filter(entry -> entry.owner().equals(claim.owner()))
                        .map(entry -> queue + "/" + entry.name())
                        .toList());
    }

    /** One call of {@code acquire}, all in one session. */
    private final class Attempt {

        private final Session session;
        private final boolean mayWait;
        private final long calledAt;

        Attempt(Session session, boolean mayWait, long calledAt) {
            this.session = session;
            this.mayWait = mayWait;
            this.calledAt = calledAt;
        }

        CompletableFuture<AcquireOutcome> run() {
            Node known = node;
            if (known != null) {
                return known.session().equals(session) ? readPlace(known) : startOver();
            }
            return inDoubt ? findLostNode() : createQueue();
        }

        private CompletableFuture<AcquireOutcome> startOver() {
            return remove(session).thenCompose(done -> createQueue());
        }

        private CompletableFuture<AcquireOutcome> findLostNode() {
            return ownPaths(session).thenCompose(paths -> {
                if (paths.size() != 1) {
                    return startOver();
                }
                return session.stat(paths.get(0))
                        .thenCompose(reply -> reply.is(Code.NONODE) || !session.owns(reply.get())
                                ? startOver()
                                : readPlace(rememberNode(paths.get(0), reply.get(), false)));
            });
        }

        /** A free key has no node, so creating parent and child at once takes the lock in one round trip. */
        private CompletableFuture<AcquireOutcome> createQueue() {
            List<Op> ops = List.of(
                    session.createOp(queue, NodeLayout.isShortened(queue) ? claim.key() : "", CreateMode.CONTAINER),
                    session.createOp(pathPrefix(), "", CreateMode.EPHEMERAL_SEQUENTIAL));
            LongSupplier safeUntil = session.clock.beforeWrite(System.nanoTime());
            return session.multi(ops).thenApply(this::noteDoubt).thenCompose(reply -> {
                if (reply.is(Code.NONODE)) {
                    return session.createPath(ZKPaths.getPathAndNode(queue).getPath())
                            .thenCompose(done -> createQueue());
                }
                if (reply.is(Code.NODEEXISTS)) {
                    return mayWait
                            ? join()
                            : session.queueEntries(queue).thenCompose(all -> {
                                noteQueue(all);
                                return QueueEntry.haveRoomFor(all, claim) ? join() : taken();
                            });
                }
                // Only the container's result has a Stat on every server version, and a multi has one zxid.
                OpResult.CreateResult parent =
                        (OpResult.CreateResult) reply.get().get(0);
                OpResult.CreateResult child =
                        (OpResult.CreateResult) reply.get().get(1);
                return grant(rememberNode(child.getPath(), parent.getStat(), true), safeUntil);
            });
        }

        private CompletableFuture<AcquireOutcome> join() {
            LongSupplier safeUntil = session.clock.beforeWrite(System.nanoTime());
            var created = session.create(pathPrefix(), CreateMode.EPHEMERAL_SEQUENTIAL);
            var entries = session.queueEntries(queue);
            return created.thenApply(this::noteDoubt).thenCompose(reply -> {
                if (reply.is(Code.NONODE)) {
                    return createQueue();
                }
                Node own = rememberNode(reply.get().path(), reply.get().stat(), false);
                return entries.thenCompose(all -> actOnPlace(own, all, () -> grant(own, safeUntil)));
            });
        }

        private CompletableFuture<AcquireOutcome> readPlace(Node own) {
            return session.queueEntries(queue).thenCompose(all -> actOnPlace(own, all, () -> confirm(own)));
        }

        private CompletableFuture<AcquireOutcome> actOnPlace(
                Node own, List<QueueEntry> all, Supplier<CompletableFuture<AcquireOutcome>> whenHolding) {
            noteQueue(all);
            QueueEntry entry = own.entry();
            int place = all.indexOf(entry);
            if (place < 0) {
                return startOver();
            }
            if (entry.isOverflowed()) {
                return all.size() == 1 ? recreateQueue() : leaveQueue();
            }
            if (place < QueueEntry.holders(all)) {
                return whenHolding.get();
            }
            if (!mayWait) {
                return leaveQueue();
            }
            return watchAhead(entry, all.subList(0, place)).thenCompose(stillWaits -> {
                if (stillWaits) {
                    return taken();
                }
                stopWatching();
                return readPlace(own);
            });
        }

        /** Answers false if the queue has moved on since it was read, so that the watch might never fire. */
        private CompletableFuture<Boolean> watchAhead(QueueEntry entry, List<QueueEntry> ahead) {
            List<Watch> onNodes = entry.blockersAmong(ahead).stream()
                    .map(blocker -> newWatch(queue + "/" + blocker.name(), WatcherType.Data))
                    .toList();
            if (!onNodes.isEmpty()) {
                watches = onNodes;
                return Stages.each(onNodes, watch -> watch.set(session::watchNode))
                        .thenApply(replies -> replies.stream().allMatch(reply -> reply.is(Code.OK)));
            }
            Watch onQueue = newWatch(queue, WatcherType.Children);
            watches = List.of(onQueue);
            return onQueue.set(session::watchChildren).thenApply(reply -> {
                List<QueueEntry> latest = reply.is(Code.OK) ? QueueEntry.inOrder(reply.get()) : List.of();
                return latest.indexOf(entry) >= QueueEntry.holders(latest);
            });
        }

        private Watch newWatch(String path, WatcherType type) {
            return new Watch(session, new Watch.Target(path, type), wake);
        }

        /** Deletes a parent whose counter has overflowed, and tries again only if it is gone, to avoid a loop. */
        private CompletableFuture<AcquireOutcome> recreateQueue() {
            return remove(session)
                    .thenCompose(done -> session.stat(queue))
                    .thenCompose(reply -> reply.is(Code.NONODE) ? createQueue() : taken());
        }

        private CompletableFuture<AcquireOutcome> leaveQueue() {
            releasing = true;
            return remove(session).thenCompose(done -> taken());
        }

        private CompletableFuture<AcquireOutcome> confirm(Node own) {
            LongSupplier safeUntil = session.clock.beforeWrite(System.nanoTime());
            return session.multi(List.of(own.check()))
                    .thenCompose(reply -> Node.passed(reply) ? grant(own, safeUntil) : startOver());
        }

        private CompletableFuture<AcquireOutcome> grant(Node own, LongSupplier safeUntil) {
            // Such a lock could be lost before its first renewal. The engine asks again, and a heartbeat cures it.
            if (safeUntil.getAsLong() - System.nanoTime() < session.timeoutNanos() / 2) {
                throw new IllegalStateException("ZooKeeper has yet to confirm the session after a slow connection");
            }
            granted = true;
            return completedFuture(
                    new AcquireOutcome.Granted(own.czxid(), Duration.ofNanos(safeUntil.getAsLong() - calledAt)));
        }

        /** Uses only the last part of the path, because a multi's result includes the connect string's root. */
        private Node rememberNode(String path, Stat stat, boolean alone) {
            Node own = new Node(session, queue + "/" + ZKPaths.getNodeFromPath(path), stat.getCzxid(), alone);
            node = own;
            inDoubt = false;
            return own;
        }

        private <T> Reply<T> noteDoubt(Reply<T> create) {
            inDoubt = (create.is(Code.OK) || create.isInDoubt()) && session.hasStarted();
            return create;
        }
    }
}

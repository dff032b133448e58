package io.lockonce.lock.zookeeper;

import static io.lockonce.lock.zookeeper.Session.ANY_VERSION;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.Claim;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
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

/** One claim's node, from its creation to its deletion. {@link Contenders} runs one operation on it at a time. */
final class Contender {

    /** Reading a longer queue whenever a waiter asks again would cost the servers too much. */
    private static final int MAX_FOLLOWED = 100;

    final Claim claim;

    private final String queue;
    private final Runnable wake;
    private volatile @Nullable Node node;
    private volatile @Nullable Watch watch;
    private volatile boolean granted;
    private volatile boolean leaving;
    private volatile @Nullable String holder;

    /** Whether the holder can change without this claim's watch firing. */
    private volatile boolean following;

    /** Whether a create may have worked without our hearing of it. */
    private volatile boolean inDoubt;

    Contender(Claim claim, String queue, Runnable wake) {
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
        return stem().length() + 10 + Integer.BYTES;
    }

    boolean mayBeInStore() {
        return node != null || inDoubt;
    }

    /** Tells whether a release has been asked for, and nothing since. */
    boolean isLeaving() {
        return leaving;
    }

    CompletableFuture<AcquireOutcome> acquire(Connection connection, boolean mayWait, long calledAt) {
        leaving = false;
        Watch current = watch;
        if (mayWait && current != null && current.isQuiet()) {
            if (following) {
                connection
                        .session()
                        .thenCompose(session -> session.queueEntries(queue))
                        .thenAccept(this::noteHolder);
            }
            return taken();
        }
        stopWatching();
        return connection.session().thenCompose(session -> new Attempt(session, mayWait, calledAt).run());
    }

    /** Any session can delete the node, which matters when the server keeps one that this client has given up. */
    CompletableFuture<Void> release(Connection connection) {
        leaving = true;
        granted = false;
        stopWatching();
        return mayBeInStore() ? connection.session().thenCompose(this::remove) : completedFuture(null);
    }

    private void noteHolder(List<QueueEntry> all) {
        boolean direct = all.size() > 1 && all.get(1).owner().equals(claim.owner());
        following = !direct && all.size() <= MAX_FOLLOWED;
        holder = all.isEmpty() || !(direct || following) || all.get(0).owner().equals(claim.owner())
                ? null
                : all.get(0).owner();
    }

    private CompletableFuture<AcquireOutcome> taken() {
        return completedFuture(new AcquireOutcome.Taken(holder));
    }

    private String stem() {
        return queue + "/" + QueueEntry.stem(claim);
    }

    private void stopWatching() {
        Watch current = watch;
        watch = null;
        if (current != null) {
            current.remove();
        }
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
        List<CompletableFuture<Void>> deletes = new ArrayList<>();
        for (String path : paths) {
            deletes.add(session.delete(path).thenAccept(reply -> reply.requireOkOr(Code.NONODE)));
        }
        deletes.add(session.delete(queue).thenAccept(reply -> {
            if (reply.isInDoubt()) {
                throw reply.failure();
            }
        }));
        return CompletableFuture.allOf(deletes.toArray(CompletableFuture<?>[]::new));
    }

    private CompletableFuture<List<String>> ownPaths(Session session) {
        return session.latestEntries(queue)
                .thenApply(queueEntries -> queueEntries.stream()
                        .filter(queueEntry -> queueEntry.owner().equals(claim.owner()))
                        .map(queueEntry -> queue + "/" + queueEntry.name())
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
                return known.session().equals(session) ? look(known) : startOver();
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
                                : look(adopt(paths.get(0), reply.get(), false)));
            });
        }

        /** A free key has no node, so creating parent and child at once takes the lock in one round trip. */
        private CompletableFuture<AcquireOutcome> createQueue() {
            List<Op> ops = List.of(
                    session.createOp(queue, NodeLayout.isShortened(queue) ? claim.key() : "", CreateMode.CONTAINER),
                    session.createOp(stem(), "", CreateMode.EPHEMERAL_SEQUENTIAL));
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
                                noteHolder(all);
                                return QueueEntry.haveRoomFor(all, claim) ? join() : taken();
                            });
                }
                // Only the container's result has a Stat on every server version, and a multi has one zxid.
                OpResult.CreateResult parent =
                        (OpResult.CreateResult) reply.get().get(0);
                OpResult.CreateResult child =
                        (OpResult.CreateResult) reply.get().get(1);
                return grant(adopt(child.getPath(), parent.getStat(), true), safeUntil);
            });
        }

        private CompletableFuture<AcquireOutcome> join() {
            LongSupplier safeUntil = session.clock.beforeWrite(System.nanoTime());
            var created = session.create(stem(), CreateMode.EPHEMERAL_SEQUENTIAL);
            var queueEntries = session.queueEntries(queue);
            return created.thenApply(this::noteDoubt).thenCompose(reply -> {
                if (reply.is(Code.NONODE)) {
                    return createQueue();
                }
                Node own = adopt(reply.get().path(), reply.get().stat(), false);
                return queueEntries.thenCompose(all -> takePlace(own, all, () -> grant(own, safeUntil)));
            });
        }

        private CompletableFuture<AcquireOutcome> look(Node own) {
            return session.queueEntries(queue).thenCompose(all -> takePlace(own, all, () -> confirm(own)));
        }

        private CompletableFuture<AcquireOutcome> takePlace(
                Node own, List<QueueEntry> all, Supplier<CompletableFuture<AcquireOutcome>> whenHolding) {
            noteHolder(all);
            QueueEntry queueEntry = own.queueEntry();
            int place = all.indexOf(queueEntry);
            if (place < 0) {
                return startOver();
            }
            if (queueEntry.isSpent()) {
                return all.size() == 1 ? renewQueue() : leave();
            }
            if (place < QueueEntry.holders(all)) {
                return whenHolding.get();
            }
            if (!mayWait) {
                return leave();
            }
            return watchAhead(queueEntry, all.subList(0, place)).thenCompose(stillWaits -> {
                if (stillWaits) {
                    return taken();
                }
                stopWatching();
                return look(own);
            });
        }

        /** Answers false if the queue has moved on since it was read, so that the watch might never fire. */
        private CompletableFuture<Boolean> watchAhead(QueueEntry queueEntry, List<QueueEntry> ahead) {
            Optional<QueueEntry> blocker = queueEntry.blockerAmong(ahead);
            if (blocker.isPresent()) {
                return newWatch(queue + "/" + blocker.get().name(), WatcherType.Data)
                        .set(session::watchNode)
                        .thenApply(reply -> reply.is(Code.OK));
            }
            return newWatch(queue, WatcherType.Children)
                    .set(session::watchChildren)
                    .thenApply(reply -> {
                        List<QueueEntry> latest = reply.is(Code.OK) ? QueueEntry.inOrder(reply.get()) : List.of();
                        return latest.indexOf(queueEntry) >= QueueEntry.holders(latest);
                    });
        }

        private Watch newWatch(String path, WatcherType type) {
            Watch next = new Watch(session, new Watch.Target(path, type), wake);
            watch = next;
            return next;
        }

        /** Asks again only if the spent parent did go; one that cannot be deleted would keep this going for ever. */
        private CompletableFuture<AcquireOutcome> renewQueue() {
            return remove(session)
                    .thenCompose(done -> session.stat(queue))
                    .thenCompose(reply -> reply.is(Code.NONODE) ? createQueue() : taken());
        }

        private CompletableFuture<AcquireOutcome> leave() {
            leaving = true;
            return remove(session).thenCompose(done -> taken());
        }

        private CompletableFuture<AcquireOutcome> confirm(Node own) {
            LongSupplier safeUntil = session.clock.beforeWrite(System.nanoTime());
            return session.multi(List.of(own.check()))
                    .thenCompose(reply -> Node.passed(reply) ? grant(own, safeUntil) : startOver());
        }

        private CompletableFuture<AcquireOutcome> grant(Node own, LongSupplier safeUntil) {
            granted = true;
            return completedFuture(
                    new AcquireOutcome.Granted(own.czxid(), Duration.ofNanos(safeUntil.getAsLong() - calledAt)));
        }

        /** Keeps only the name of the path, since a multi's result includes the connect string's root. */
        private Node adopt(String path, Stat stat, boolean alone) {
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

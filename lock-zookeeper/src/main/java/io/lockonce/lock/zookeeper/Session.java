package io.lockonce.lock.zookeeper;

import io.lockonce.lock.LockBackendException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/**
 * Sends requests in one ZooKeeper session. It does not use Curator's builders, because they retry in whichever session
 * is current. That would hide both a create whose reply was lost and an expired session.
 */
final class Session {

    static final int ANY_VERSION = -1;

    private static final byte[] NO_DATA = {};

    final SessionClock clock;

    private final ZooKeeper handle;
    private final Function<String, List<ACL>> acls;
    private final Map<Watch.Target, Integer> watchers = new ConcurrentHashMap<>();

    Session(ZooKeeper handle, Function<String, List<ACL>> acls, long touchedAt) {
        this.handle = handle;
        this.acls = acls;
        clock = new SessionClock(this::timeoutNanos, touchedAt);
    }

    /** Tells whether this client can still use the session. The server may end it earlier or later than that. */
    boolean isAlive() {
        return handle.getState().isAlive();
    }

    /** Tells whether a server has ever accepted the session. Until then, no request has left. */
    boolean hasStarted() {
        return handle.getSessionId() != 0;
    }

    boolean owns(Stat node) {
        return node.getEphemeralOwner() == handle.getSessionId();
    }

    long timeoutNanos() {
        return TimeUnit.MILLISECONDS.toNanos(handle.getSessionTimeout());
    }

    Op createOp(String path, String data, CreateMode mode) {
        return Op.create(path, data.getBytes(StandardCharsets.UTF_8), acls.apply(path), mode);
    }

    CompletableFuture<Reply<List<OpResult>>> multi(List<Op> ops) {
        CompletableFuture<Reply<List<OpResult>>> reply = new CompletableFuture<>();
        String path = ops.get(0).getPath();
        handle.multi(ops, (code, none, context, results) -> reply.complete(new Reply<>(code, path, results)), null);
        return reply;
    }

    CompletableFuture<Reply<Created>> create(String path, CreateMode mode) {
        CompletableFuture<Reply<Created>> reply = new CompletableFuture<>();
        handle.create(
                path,
                NO_DATA,
                acls.apply(path),
                mode,
                (code, asked, context, made, stat) ->
                        reply.complete(new Reply<>(code, path, stat == null ? null : new Created(made, stat))),
                null);
        return reply;
    }

    /** Creates the missing nodes of a path. It tries the last one first, since an ACL may protect those above. */
    CompletableFuture<Void> createPath(String path) {
        return create(path, CreateMode.PERSISTENT).thenCompose(reply -> {
            if (!reply.is(Code.NONODE)) {
                reply.requireOkOr(Code.NODEEXISTS);
                return CompletableFuture.completedFuture(null);
            }
            String parent = path.substring(0, path.lastIndexOf('/'));
            if (parent.isEmpty()) {
                throw new LockBackendException(
                        "The path at the end of ZooKeeper's connect string does not exist. Create it first.", null);
            }
            return createPath(parent).thenCompose(done -> createPath(path));
        });
    }

    CompletableFuture<Reply<Void>> delete(String path) {
        CompletableFuture<Reply<Void>> reply = new CompletableFuture<>();
        handle.delete(path, ANY_VERSION, (code, asked, context) -> reply.complete(new Reply<>(code, path, null)), null);
        return reply;
    }

    CompletableFuture<Reply<Stat>> stat(String path) {
        CompletableFuture<Reply<Stat>> reply = new CompletableFuture<>();
        handle.exists(path, false, (code, asked, context, stat) -> reply.complete(new Reply<>(code, path, stat)), null);
        return reply;
    }

    /** Reads a node's data, which is empty if the node has gone. */
    CompletableFuture<String> data(String path) {
        return watchNode(path, null)
                .thenApply(data -> data.is(Code.NONODE) ? "" : new String(data.get(), StandardCharsets.UTF_8));
    }

    /** Reads the names of a node's children, as of this session's last write or later. */
    CompletableFuture<List<String>> children(String path) {
        return watchChildren(path, null).thenApply(names -> names.is(Code.NONODE) ? List.of() : names.get());
    }

    CompletableFuture<List<QueueEntry>> queueEntries(String queue) {
        return children(queue).thenApply(QueueEntry::inOrder);
    }

    /** Reads a queue once the server has caught up with the leader, and so with writes whose replies were lost. */
    CompletableFuture<List<QueueEntry>> latestEntries(String queue) {
        CompletableFuture<Reply<Void>> synced = new CompletableFuture<>();
        handle.sync(queue, (code, asked, context) -> synced.complete(new Reply<>(code, queue, null)), null);
        return synced.thenCompose(reply -> {
            reply.requireOkOr(Code.NONODE);
            return queueEntries(queue);
        });
    }

    /** Reads a node's data, for any watcher too: {@code exists} would leave a watch for ever on one that has gone. */
    CompletableFuture<Reply<byte[]>> watchNode(String path, @Nullable Watcher watcher) {
        CompletableFuture<Reply<byte[]>> reply = new CompletableFuture<>();
        handle.getData(
                path,
                watcher,
                (code, asked, context, data, stat) ->
                        reply.complete(new Reply<>(code, path, data == null ? NO_DATA : data)),
                null);
        return reply;
    }

    /** Reads a queue's children. A watcher, if given, is told when the next child is added or removed. */
    CompletableFuture<Reply<List<String>>> watchChildren(String queue, @Nullable Watcher watcher) {
        CompletableFuture<Reply<List<String>>> reply = new CompletableFuture<>();
        handle.getChildren(
                queue, watcher, (code, asked, context, names) -> reply.complete(new Reply<>(code, queue, names)), null);
        return reply;
    }

    /** Adds to the number of waiters that watch the target, and returns the sum. */
    int countWatchers(Watch.Target target, int change) {
        Integer sum = watchers.merge(target, change, (old, added) -> old + added == 0 ? null : old + added);
        return sum == null ? 0 : sum;
    }

    /** Removes one watcher in the client. The watch on the server stays, for the other watchers. */
    void unwatch(Watch.Target target, Watcher watcher) {
        handle.removeWatches(target.path(), watcher, target.type(), true, (code, asked, context) -> {}, null);
    }

    void unwatchAll(Watch.Target target) {
        handle.removeAllWatches(target.path(), target.type(), true, (code, asked, context) -> {}, null);
    }

    record Created(String path, Stat stat) {}
}

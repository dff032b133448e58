package io.lockonce.lock.zookeeper;

import io.lockonce.internal.Stages;
import io.lockonce.lock.spi.KeyPage;
import io.lockonce.lock.spi.LockState;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.data.Stat;

/** Inspects, lists and revokes the locks of all JVMs, for operators. */
record Administration(Session session, NodeLayout layout) {

    /** All names come in one reply, and one larger than a megabyte would break the connection that holds locks. */
    private static final int MAX_LISTED = 7_000;

    CompletableFuture<LockState> inspect(String key) {
        String queue = layout.queue(key);
        return session.latestEntries(queue)
                .thenCompose(entries -> Stages.each(entries, entry -> session.stat(queue + "/" + entry.name()))
                        .thenApply(stats -> state(entries, stats)));
    }

    private static LockState state(List<QueueEntry> entries, List<Reply<Stat>> stats) {
        Map<String, Instant> since = new HashMap<>();
        Set<String> revoked = new HashSet<>();
        for (int i = 0; i < entries.size(); i++) {
            if (!stats.get(i).is(Code.NONODE)) {
                Stat node = stats.get(i).get();
                since.put(entries.get(i).owner(), Instant.ofEpochMilli(node.getCtime()));
                if (node.getVersion() != Node.UNREVOKED) {
                    revoked.add(entries.get(i).owner());
                }
            }
        }
        List<String> owners = entries.stream()
                .filter(entry -> !entry.isOverflowed())
                .map(QueueEntry::owner)
                .toList();
        int holders = QueueEntry.holders(entries);
        return new LockState(owners.subList(0, holders), owners.subList(holders, owners.size()), since, revoked);
    }

    /** A cursor is the name of a key's node. */
    CompletableFuture<KeyPage> list(String cursor, int size) {
        return session.stat(layout.root())
                .thenCompose(root -> {
                    if (!root.is(Code.NONODE) && root.get().getNumChildren() > MAX_LISTED) {
                        throw new IllegalArgumentException("ZooKeeper cannot list over 7,000 keys, and has "
                                + root.get().getNumChildren() + ". Ask for one key.");
                    }
                    return session.children(layout.root());
                })
                .thenApply(all -> all.stream()
                        .filter(name -> name.compareTo(cursor) > 0)
                        .sorted()
                        .limit(size)
                        .toList())
                .thenCompose(names -> Stages.each(names, this::keyOf)
                        .thenApply(keys -> new KeyPage(
                                keys.stream().filter(key -> !key.isEmpty()).toList(),
                                names.size() < size ? null : names.get(size - 1))));
    }

    private CompletableFuture<String> keyOf(String name) {
        return NodeLayout.isShortened(name)
                ? session.data(layout.root() + "/" + name)
                : CompletableFuture.completedFuture(NodeLayout.keyOf(name));
    }

    CompletableFuture<Boolean> revoke(String key, String owner) {
        String queue = layout.queue(key);
        return session.latestEntries(queue)
                .thenCompose(entries -> entries.stream()
                        .limit(QueueEntry.holders(entries))
                        .filter(entry -> entry.owner().equals(owner))
                        .findFirst()
                        .map(entry -> session.multi(List.of(
                                        Op.setData(queue + "/" + entry.name(), new byte[0], Session.ANY_VERSION)))
                                .thenApply(Node::passed))
                        .orElseGet(() -> CompletableFuture.completedFuture(false)));
    }
}

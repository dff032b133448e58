package io.lockonce.lock.zookeeper;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.WatchedEvent;
import org.apache.zookeeper.Watcher;

/** A waiter's watch on a node ahead of its own, or on the children of its queue. It is set once. */
final class Watch implements Watcher {

    private final Session session;
    private final Target target;
    private final Runnable wake;
    private final AtomicBoolean registered = new AtomicBoolean();
    private volatile boolean pending;

    Watch(Session session, Target target, Runnable wake) {
        this.session = session;
        this.target = target;
        this.wake = wake;
    }

    /** Sets the watch by a read of the target's type, whose reply is OK unless the node has gone already. */
    <T> CompletableFuture<Reply<T>> set(BiFunction<String, Watcher, CompletableFuture<Reply<T>>> read) {
        // Set before the request, or it could overwrite the effect of an event that comes early.
        pending = true;
        session.countWatchers(target, 1);
        registered.set(true);
        return read.apply(target.path(), this).thenApply(reply -> {
            if (!reply.is(Code.OK)) {
                pending = false;
                ended();
            }
            reply.requireOkOr(Code.NONODE);
            return reply;
        });
    }

    /** Tells whether nothing has happened to the target or the connection since the watch was set. */
    boolean isPending() {
        return pending && session.isAlive();
    }

    /**
     * The server has one watch for all of a session's waiters, so only the last may remove it. One that arrives just
     * then loses its watch too, but is told so by an event, and sets another.
     */
    void remove() {
        pending = false;
        if (registered.getAndSet(false) && session.isAlive()) {
            if (session.countWatchers(target, -1) == 0) {
                session.unwatchAll(target);
            } else {
                session.unwatch(target, this);
            }
        }
    }

    @Override
    public void process(WatchedEvent event) {
        // An event about the connection leaves the watch in place. Any other event uses it up.
        if (event.getType() != Event.EventType.None) {
            ended();
        }
        if (pending) {
            pending = false;
            wake.run();
        }
    }

    private void ended() {
        if (registered.getAndSet(false)) {
            session.countWatchers(target, -1);
        }
    }

    record Target(String path, WatcherType type) {}
}

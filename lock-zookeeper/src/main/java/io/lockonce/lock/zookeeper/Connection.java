package io.lockonce.lock.zookeeper;

import io.lockonce.internal.BackgroundLogger;
import io.lockonce.internal.Daemons;
import io.lockonce.lock.LockBackendException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.imps.CuratorFrameworkState;
import org.apache.curator.framework.state.ConnectionStateListener;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;
import org.apache.zookeeper.proto.CreateRequest;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/** Tracks a Curator client's current session, and sends the heartbeats that {@link SessionClock} needs. */
final class Connection {

    private static final Logger log = BackgroundLogger.of(Connection.class);
    private static final long CONNECTING_BEAT_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final CuratorFramework client;
    private final boolean owned;
    private final String beatPath;
    private final CompletableFuture<Void> connected = new CompletableFuture<>();
    private final CompletableFuture<Void> closed = new CompletableFuture<>();
    private final ConnectionStateListener onStateChange = (source, state) -> soon(this::beat);

    /** Curator can block while it replaces a session, so only this thread asks it for one. */
    private final ScheduledThreadPoolExecutor thread =
            new ScheduledThreadPoolExecutor(1, Daemons.named("lockonce-zookeeper"));

    private volatile @Nullable Session session;
    private volatile Runnable onBeat = () -> {};

    // Confined to the thread.
    private @Nullable ZooKeeper handle;
    private long lastAliveAt;
    private CompletableFuture<?> lastBeat = CompletableFuture.completedFuture(null);

    Connection(CuratorFramework client, boolean owned, String beatPath) {
        this.client = client;
        this.owned = owned;
        this.beatPath = beatPath;
        thread.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    }

    /** Completes when a server has answered. The task runs at each heartbeat and each change of the connection. */
    CompletionStage<Void> start(Runnable task) {
        onBeat = task;
        client.getConnectionStateListenable().addListener(onStateChange);
        soon(this::keepBeating);
        return connected;
    }

    /** Gives the session for new requests, which may still be connecting. */
    CompletableFuture<Session> session() {
        Session current = session;
        return current != null && current.isAlive()
                ? CompletableFuture.completedFuture(current)
                : CompletableFuture.supplyAsync(this::currentSession, thread);
    }

    /** Tells whether the client stays open after this connection, so that leftover nodes must be deleted. */
    boolean outlivesClose() {
        return !owned && client.getState() == CuratorFrameworkState.STARTED;
    }

    void after(long nanos, Runnable task) {
        try {
            thread.schedule(task, nanos, TimeUnit.NANOSECONDS);
        } catch (RejectedExecutionException e) {
            log.trace("The connection is closed", e);
        }
    }

    CompletableFuture<Void> close() {
        soon(() -> {
            thread.shutdown();
            client.getConnectionStateListenable().removeListener(onStateChange);
            connected.completeExceptionally(closedFailure());
            if (owned) {
                client.close();
            }
            closed.complete(null);
        });
        return closed;
    }

    static LockBackendException closedFailure() {
        return new LockBackendException("The ZooKeeper backend is closed.", null);
    }

    private void soon(Runnable task) {
        after(0, task);
    }

    private void keepBeating() {
        beat();
        Session current = session;
        long interval = current == null ? 0 : current.clock.beatNanos();
        after(interval > 0 ? interval : CONNECTING_BEAT_NANOS, this::keepBeating);
    }

    private void beat() {
        try {
            Session current = currentSession();
            long now = System.nanoTime();
            if (current.isAlive()) {
                lastAliveAt = now;
            }
            // While it connects, only a recent heartbeat says anything of use about the session's age.
            if (lastBeat.isDone() || !current.hasStarted()) {
                lastBeat = current.stat(beatPath).thenAccept(reply -> answered(current, now, reply));
            }
        } catch (LockBackendException e) {
            connected.completeExceptionally(e);
        } catch (RuntimeException e) {
            log.debug("Curator has no session to offer", e);
        }
        onBeat.run();
    }

    private void answered(Session current, long sentAt, Reply<Stat> reply) {
        if (reply.is(Code.OK) || reply.is(Code.NONODE) || reply.is(Code.NOAUTH)) {
            current.clock.beat(sentAt, System.nanoTime());
            connected.complete(null);
        } else if (!reply.isInDoubt()) {
            connected.completeExceptionally(reply.failure());
        } else if (!current.hasStarted()) {
            // An attempt to connect has failed. Until then, the server may have made a session whose id is on its way.
            current.clock.notStartedAt(sentAt);
        }
    }

    @SuppressWarnings("ReferenceEquality") // A handle is one session.
    private Session currentSession() {
        Session current = session;
        if (current != null && current.isAlive()) {
            return current;
        }
        long now = System.nanoTime();
        ZooKeeper latest = askCurator();
        if (current == null || latest != handle) {
            // The application's session may have been idle since its last ping, up to a third of a timeout ago.
            long idle = owned ? 0 : TimeUnit.MILLISECONDS.toNanos(latest.getSessionTimeout()) / 3;
            current = new Session(latest, this::aclFor, current == null ? now - idle : lastAliveAt);
            lastAliveAt = now;
            handle = latest;
            // When Curator expires a session itself, the last heartbeat may never get an answer.
            lastBeat = CompletableFuture.completedFuture(null);
            session = current;
        }
        return current;
    }

    private ZooKeeper askCurator() {
        if (owned && client.getState() == CuratorFrameworkState.LATENT) {
            client.start();
        }
        if (client.getState() != CuratorFrameworkState.STARTED) {
            throw new LockBackendException(
                    "The CuratorFramework is " + client.getState()
                            + ". Start it before the first lock, and close it after the last.",
                    null);
        }
        try {
            return client.getZookeeperClient().getZooKeeper();
        } catch (Exception e) {
            throw new CompletionException(e);
        }
    }

    /** Reads the ACL from a request that is never sent: Curator hides its provider. A namespace would block. */
    private List<ACL> aclFor(String path) {
        try {
            Op create = client.usingNamespace(null)
                    .transactionOp()
                    .create()
                    .forPath(path)
                    .get();
            return ((CreateRequest) create.toRequestRecord()).getAcl();
        } catch (Exception e) {
            throw new LockBackendException("The CuratorFramework gave no ACL for " + path + ": " + e, e);
        }
    }
}

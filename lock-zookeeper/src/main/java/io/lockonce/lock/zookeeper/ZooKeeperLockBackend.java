package io.lockonce.lock.zookeeper;

import io.lockonce.internal.Keys;
import io.lockonce.internal.Stages;
import io.lockonce.lock.spi.Ability;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.BackendListener;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.KeyPage;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spi.LockState;
import io.lockonce.lock.spi.Renewal;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.client.ConnectStringParser;
import org.jspecify.annotations.Nullable;

/**
 * The backend named {@code zookeeper}: each claim is an ephemeral sequential node, and the lowest ones that fit
 * together hold the lock. The lease is the session timeout that the server grants, whatever a request asks for.
 */
public final class ZooKeeperLockBackend implements LockBackend {

    private static final Duration MIN_SESSION = Duration.ofSeconds(1);
    private static final Duration MAX_SESSION = Duration.ofHours(24);
    private static final long CLOSE_WAIT_MILLIS = 1_000;

    private final NodeLayout layout;
    private final Connection connection;
    private final ClaimRegistry registry;
    private final Renewer renewer;
    private final Trial trial;
    private final AtomicBoolean closed = new AtomicBoolean();
    private volatile @Nullable BackendListener listener;
    private volatile boolean disconnecting;

    private ZooKeeperLockBackend(CuratorFramework client, boolean owned, String prefix) {
        layout = new NodeLayout(client.getNamespace(), prefix);
        connection = new Connection(client, owned, layout.root());
        registry = new ClaimRegistry(this::newQueuedClaim);
        renewer = new Renewer(registry);
        trial = new Trial(connection, layout, owned);
    }

    /**
     * Returns a backend on the application's client, within its namespace and with its ACL provider. The client must be
     * started before the backend, and closed after it: closing the client frees its locks at once.
     *
     * @param prefix names the top node; applications share locks when it and the namespace are the same
     * @throws IllegalArgumentException if the prefix or the client's version is not supported
     */
    public static ZooKeeperLockBackend using(CuratorFramework client, String prefix) {
        ClientVersions.require();
        return new ZooKeeperLockBackend(client, false, prefix);
    }

    /**
     * As {@link #using}, with a client of its own, whose nodes are open to everyone.
     *
     * @param connectString {@code host:port[,host:port...][/root]}
     * @param sessionTimeout from 1 second to 24 hours; the server moves it into its own limits
     * @throws IllegalArgumentException if an argument has another form
     */
    public static ZooKeeperLockBackend connectingTo(String connectString, Duration sessionTimeout, String prefix) {
        ClientVersions.require();
        requireServers(connectString);
        if (sessionTimeout.compareTo(MIN_SESSION) < 0 || sessionTimeout.compareTo(MAX_SESSION) > 0) {
            throw new IllegalArgumentException(
                    "The ZooKeeper session timeout must be from 1 second to 24 hours, but is " + sessionTimeout + ".");
        }
        int millis = (int) sessionTimeout.toMillis();
        try {
            CuratorFramework client = CuratorFrameworkFactory.builder()
                    .connectString(connectString)
                    .sessionTimeoutMs(millis)
                    .connectionTimeoutMs(millis)
                    .retryPolicy(new RetryNTimes(0, 0))
                    // The addresses that servers know each other by may be out of this client's reach.
                    .ensembleTracker(false)
                    .build();
            return new ZooKeeperLockBackend(client, true, prefix);
        } catch (LinkageError e) {
            throw ClientVersions.unsupported(e);
        }
    }

    @Override
    public String name() {
        return "zookeeper";
    }

    @Override
    public CompletionStage<Void> start(BackendListener listener) {
        this.listener = listener;
        return connection.start(() -> checkClaims(listener)).thenCompose(connected -> trial.run());
    }

    @Override
    public CompletionStage<AcquireOutcome> acquire(Claim claim, boolean queue) {
        long calledAt = System.nanoTime();
        return registry.runInOrder(claim, queued -> {
                    requireOpen();
                    if (!queued.mayBeInStore()) {
                        registry.requireRoom();
                    }
                    return queued.acquire(connection, queue, calledAt);
                })
                .thenApply(outcome -> {
                    // If close() ran while this claim was waiting, it is now deleting the claim's node.
                    requireOpen();
                    return outcome;
                });
    }

    @Override
    public CompletionStage<List<Renewal>> renew(List<Claim> claims) {
        return closed.get() ? CompletableFuture.failedFuture(Connection.closedFailure()) : renewer.renew(claims);
    }

    @Override
    public CompletionStage<Void> release(Claim claim) {
        return registry.runInOrder(claim, queued -> queued.release(connection));
    }

    @Override
    public CompletionStage<LockState> inspect(String key) {
        return administration().thenCompose(nodes -> nodes.inspect(key));
    }

    @Override
    public CompletionStage<KeyPage> list(String cursor, int size) {
        return administration().thenCompose(nodes -> nodes.list(cursor, size));
    }

    @Override
    public CompletionStage<Boolean> revoke(String key, String owner) {
        return administration().thenCompose(nodes -> nodes.revoke(key, owner));
    }

    private CompletionStage<Administration> administration() {
        return connection.session().thenApply(session -> new Administration(session, layout));
    }

    @Override
    public Set<Ability> abilities() {
        return Set.of(Ability.SHARING, Ability.ADMINISTRATION);
    }

    /** Renews often, so that over half a timeout is left even if an outage starts just before a renewal. */
    @Override
    public int renewalsPerLease() {
        return 10;
    }

    /**
     * Locks that are still held stay for one session timeout more. On a client of the backend's own, daemon threads
     * keep them. On the application's, this call blocks for that long, since closing the client would free them.
     */
    @Override
    public void close() {
        if (closed.getAndSet(true)) {
            return;
        }
        long keepNanos = 0;
        for (QueuedClaim queued : registry.all()) {
            Node held = queued.held();
            if (held == null) {
                release(queued.claim);
            } else {
                keepNanos = Math.max(keepNanos, held.session().timeoutNanos());
            }
        }
        if (keepNanos > 0 && !connection.outlivesClose()) {
            connection.after(keepNanos, this::releaseAndDisconnect);
        } else {
            Stages.after(Duration.ofNanos(keepNanos)).join();
            releaseAndDisconnect().join();
        }
    }

    private CompletableFuture<Void> releaseAndDisconnect() {
        return withinCloseWait(Stages.each(registry.all(), queued -> release(queued.claim)))
                .thenCompose(done -> {
                    disconnecting = true;
                    return withinCloseWait(disconnectIfDone());
                });
    }

    private CompletableFuture<Void> disconnectIfDone() {
        return connection.outlivesClose() && !registry.all().isEmpty()
                ? CompletableFuture.completedFuture(null)
                : connection.close();
    }

    /** Reports expired sessions, and retries failed deletes: a node stays for as long as its session lives. */
    private void checkClaims(BackendListener listener) {
        for (QueuedClaim queued : registry.all()) {
            Node held = queued.held();
            if (held != null && !held.session().isAlive()) {
                listener.lost(queued.claim, "its ZooKeeper session ended");
            }
        }
        for (Claim claim : registry.failedReleases()) {
            registry.runInOrder(
                    claim,
                    queued -> queued.isReleasing()
                            ? queued.release(connection)
                            : CompletableFuture.completedFuture(null));
        }
        if (disconnecting) {
            disconnectIfDone();
        }
    }

    private QueuedClaim newQueuedClaim(Claim claim) {
        return new QueuedClaim(
                claim,
                layout.queue(claim.key()),
                () -> Objects.requireNonNull(listener).wake(claim.key()));
    }

    private void requireOpen() {
        if (closed.get()) {
            throw Connection.closedFailure();
        }
    }

    private static CompletableFuture<Void> withinCloseWait(CompletableFuture<?> step) {
        return step.<Void>handle((value, failure) -> null)
                .completeOnTimeout(null, CLOSE_WAIT_MILLIS, TimeUnit.MILLISECONDS);
    }

    /** Curator would only log a bad string, and then never connect. */
    private static void requireServers(String connectString) {
        String problem = "The ZooKeeper connect string " + Keys.quote(connectString)
                + " must have the form host:port[,host:port...][/root].";
        boolean empty;
        try {
            empty = new ConnectStringParser(connectString).getServerAddresses().isEmpty();
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(problem, e);
        }
        if (empty) {
            throw new IllegalArgumentException(problem);
        }
    }
}

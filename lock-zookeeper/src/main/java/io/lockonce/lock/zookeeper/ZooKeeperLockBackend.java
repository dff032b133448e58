package io.lockonce.lock.zookeeper;

import io.lockonce.internal.Keys;
import io.lockonce.lock.LockBackendException;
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
    private final Contenders contenders;
    private final Renewer renewer;
    private final AtomicBoolean closed = new AtomicBoolean();
    private volatile @Nullable BackendListener listener;
    private volatile boolean emptying;

    private ZooKeeperLockBackend(CuratorFramework client, boolean owned, String prefix) {
        layout = new NodeLayout(client.getNamespace(), prefix);
        connection = new Connection(client, owned, layout.root());
        contenders = new Contenders(this::newContender);
        renewer = new Renewer(contenders);
    }

    /**
     * Returns a backend on the application's client, within its namespace and with its ACL provider. The client must be
     * started before the backend, and closed after it: closing the client frees its locks at once.
     *
     * @param prefix names the top node; applications share locks when it and the namespace are the same
     * @throws IllegalArgumentException if the prefix is not supported
     */
    public static ZooKeeperLockBackend using(CuratorFramework client, String prefix) {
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
        requireServers(connectString);
        if (sessionTimeout.compareTo(MIN_SESSION) < 0 || sessionTimeout.compareTo(MAX_SESSION) > 0) {
            throw new IllegalArgumentException(
                    "The ZooKeeper session timeout must be from 1 second to 24 hours, but is " + sessionTimeout + ".");
        }
        int millis = (int) sessionTimeout.toMillis();
        CuratorFramework client = CuratorFrameworkFactory.builder()
                .connectString(connectString)
                .sessionTimeoutMs(millis)
                .connectionTimeoutMs(millis)
                .retryPolicy(new RetryNTimes(0, 0))
                // The addresses that servers know each other by may be out of this client's reach.
                .ensembleTracker(false)
                .build();
        return new ZooKeeperLockBackend(client, true, prefix);
    }

    @Override
    public String name() {
        return "zookeeper";
    }

    @Override
    public CompletionStage<Void> start(BackendListener listener) {
        this.listener = listener;
        return connection.start(() -> tend(listener));
    }

    @Override
    public CompletionStage<AcquireOutcome> acquire(Claim claim, boolean queue) {
        long calledAt = System.nanoTime();
        return contenders
                .inTurn(claim, contender -> {
                    requireOpen();
                    if (!contender.mayBeInStore()) {
                        contenders.requireRoom();
                    }
                    return contender.acquire(connection, queue, calledAt);
                })
                .thenApply(outcome -> {
                    // A close that saw this claim still waiting is deleting its node.
                    requireOpen();
                    return outcome;
                });
    }

    @Override
    public CompletionStage<List<Renewal>> renew(List<Claim> claims) {
        return closed.get() ? CompletableFuture.failedFuture(closedFailure()) : renewer.renew(claims);
    }

    @Override
    public CompletionStage<Void> release(Claim claim) {
        return contenders.inTurn(claim, contender -> contender.release(connection));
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

    /** An outage can start just before a renewal, so they are frequent enough to leave over half a timeout in hand. */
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
        long linger = 0;
        for (Contender contender : contenders.all()) {
            Node held = contender.held();
            if (held == null) {
                release(contender.claim);
            } else {
                linger = Math.max(linger, held.session().timeoutNanos());
            }
        }
        if (linger > 0 && !connection.outlivesClose()) {
            connection.after(linger, this::empty);
        } else {
            new CompletableFuture<Void>()
                    .completeOnTimeout(null, linger, TimeUnit.NANOSECONDS)
                    .join();
            empty().join();
        }
    }

    private CompletableFuture<Void> empty() {
        CompletableFuture<?>[] releases = contenders.all().stream()
                .map(contender -> release(contender.claim).toCompletableFuture())
                .toArray(CompletableFuture<?>[]::new);
        return briefly(CompletableFuture.allOf(releases)).thenCompose(done -> {
            emptying = true;
            return briefly(disconnectIfDone());
        });
    }

    private CompletableFuture<Void> disconnectIfDone() {
        return connection.outlivesClose() && !contenders.all().isEmpty()
                ? CompletableFuture.completedFuture(null)
                : connection.close();
    }

    /** Reports expiry, and repeats deletes that failed: a node does not lapse while its session lives. */
    private void tend(BackendListener listener) {
        for (Contender contender : contenders.all()) {
            Node held = contender.held();
            if (held != null && !held.session().isAlive()) {
                listener.lost(contender.claim, "its ZooKeeper session ended");
            }
        }
        for (Claim claim : contenders.leftOver()) {
            contenders.inTurn(
                    claim,
                    contender -> contender.isLeaving()
                            ? contender.release(connection)
                            : CompletableFuture.completedFuture(null));
        }
        if (emptying) {
            disconnectIfDone();
        }
    }

    private Contender newContender(Claim claim) {
        return new Contender(
                claim,
                layout.queue(claim.key()),
                () -> Objects.requireNonNull(listener).wake(claim.key()));
    }

    private void requireOpen() {
        if (closed.get()) {
            throw closedFailure();
        }
    }

    private static LockBackendException closedFailure() {
        return new LockBackendException("The ZooKeeper backend is closed.", null);
    }

    private static CompletableFuture<Void> briefly(CompletableFuture<Void> step) {
        return step.exceptionally(failure -> null).completeOnTimeout(null, CLOSE_WAIT_MILLIS, TimeUnit.MILLISECONDS);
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

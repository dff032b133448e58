package io.lockonce.lock.zookeeper;

import io.lockonce.internal.Stages;
import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.spi.Claim;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import org.apache.zookeeper.KeeperException;

/**
 * Takes, awaits, renews and releases a lock at start-up, so that a missing permission shows then and not under
 * contention. The key is its own. Its claims are in no registry, so that closing the backend does not wait for them.
 */
final class Trial {

    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Connection connection;
    private final String root;
    private final boolean ownClient;
    private final QueuedClaim holder;
    private final QueuedClaim waiter;

    Trial(Connection connection, NodeLayout layout, boolean ownClient) {
        this.connection = connection;
        this.ownClient = ownClient;
        root = layout.root();
        String key = "trial-" + UUID.randomUUID();
        holder = new QueuedClaim(new Claim(key, "holder", Duration.ofMinutes(1)), layout.queue(key), () -> {});
        waiter = new QueuedClaim(new Claim(key, "waiter", Duration.ofMinutes(1)), layout.queue(key), () -> {});
    }

    /** Fails with an {@link IllegalArgumentException} if ZooKeeper refuses a step. */
    CompletableFuture<Void> run() {
        CompletableFuture<?> steps = holder.acquire(connection, true, System.nanoTime())
                .thenCompose(granted -> waiter.acquire(connection, true, System.nanoTime()))
                .thenCompose(taken -> {
                    Node node = Objects.requireNonNull(holder.held());
                    return node.session().multi(List.of(node.check())).thenApply(Node::passed);
                });
        return steps.handle((renewed, failure) -> release())
                .thenCompose(released -> released.handle((done, failure) -> steps.thenCompose(renewed -> released)))
                .thenCompose(outcome -> outcome)
                .exceptionallyCompose(this::explain);
    }

    /** A node stays for as long as its session lives, so a delete that got no answer is repeated. */
    private CompletableFuture<Void> release() {
        return CompletableFuture.allOf(waiter.release(connection), holder.release(connection))
                .whenComplete((done, failure) -> {
                    if (failure != null && Stages.unwrap(failure) instanceof KeeperException) {
                        connection.after(RETRY_NANOS, this::release);
                    }
                });
    }

    private CompletionStage<Void> explain(Throwable wrapped) {
        Throwable failure = Stages.unwrap(wrapped);
        if (failure instanceof LinkageError missing) {
            failure = ClientVersions.unsupported(missing);
        } else if (failure instanceof LockBackendException refusal) {
            failure = refusal.getCause() instanceof KeeperException cause
                    ? refused(cause, refusal)
                    : new IllegalArgumentException(refusal.getMessage(), refusal);
        }
        return CompletableFuture.failedFuture(failure);
    }

    private RuntimeException refused(KeeperException cause, LockBackendException refusal) {
        String cure;
        if (cause.code().intValue() == Reply.QUOTA_EXCEEDED || cause.code() == KeeperException.Code.SYSTEMERROR) {
            // A full quota, which an older client has no name for, passes when other locks are released.
            return refusal;
        } else if (cause instanceof KeeperException.UnimplementedException) {
            cure = "Upgrade the servers to ZooKeeper 3.5 or later.";
        } else if (ownClient) {
            cure = "The client for a connect string has no credentials. In its place, declare a CuratorFramework bean"
                    + " that may create, read and delete there.";
        } else {
            cure = "Let the CuratorFramework create, read and delete there, in the ACLs of the nodes that exist and in"
                    + " those that its ACL provider gives.";
        }
        return new IllegalArgumentException(
                "ZooKeeper refuses a lock under " + root + " (" + cause.code() + " for " + cause.getPath() + "). "
                        + cure,
                refusal);
    }
}

package io.lockonce.lock.etcd;

import io.etcd.jetcd.api.KVGrpc;
import io.etcd.jetcd.api.TxnRequest;
import io.grpc.Status;
import io.lockonce.internal.Stages;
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
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The backend named {@code etcd}: each claim is a key on a lease, and the oldest keys that fit together hold the lock.
 * The fencing token is the revision that created the key. It needs etcd 3.4 or later.
 */
public final class EtcdLockBackend implements LockBackend {

    /** etcd allows 128 operations in a transaction by default, counting those that are nested. */
    private static final int RENEWALS_AT_ONCE = 100;

    private static final int TRIAL_TRIES = 3;

    private final Watches watches = new Watches();
    private final LocalWaiters waiters = new LocalWaiters();
    private final Requests requests;
    private final Connection connection;
    private final Leases leases;
    private final Administration administration;
    private final QueuedClaim.Parts parts;
    private final Map<String, QueuedClaim> claims = new ConcurrentHashMap<>();
    private volatile Consumer<String> wake = key -> {};

    private EtcdLockBackend(EtcdServers servers, String prefix) {
        requests = new Requests(new KeyLayout(prefix));
        connection = new Connection(servers, watches::reset);
        leases = new Leases(connection);
        administration = new Administration(connection, requests);
        parts = new QueuedClaim.Parts(connection, leases, watches, waiters, requests);
    }

    /**
     * Returns a backend with connections of its own.
     *
     * @param prefix starts every key in etcd; applications share locks when it is the same
     * @throws IllegalArgumentException if the prefix is not supported
     */
    public static EtcdLockBackend connectingTo(EtcdServers servers, String prefix) {
        return new EtcdLockBackend(servers, prefix);
    }

    @Override
    public String name() {
        return "etcd";
    }

    @Override
    public CompletionStage<Void> start(BackendListener listener) {
        wake = listener::wake;
        return tryOut(TRIAL_TRIES);
    }

    /** On a busy machine, the first call can take longer than a call may, and would hide a wrong password. */
    private CompletionStage<Void> tryOut(int tries) {
        String unique = UUID.randomUUID().toString();
        Claim claim = new Claim("lockonce-trial:" + unique, unique, Duration.ofSeconds(10));
        return acquire(claim, false).thenCompose(granted -> release(claim)).exceptionallyCompose(failure -> {
            claims.remove(unique);
            if (Stages.unwrap(failure) instanceof LockBackendException refusal) {
                throw new IllegalArgumentException(refusal.getMessage(), refusal);
            }
            return tries > 1 && Failures.is(Status.Code.DEADLINE_EXCEEDED, failure)
                    ? tryOut(tries - 1)
                    : CompletableFuture.failedFuture(failure);
        });
    }

    @Override
    public CompletionStage<AcquireOutcome> acquire(Claim claim, boolean queue) {
        long calledAt = System.nanoTime();
        QueuedClaim queued = claims.computeIfAbsent(
                claim.owner(), owner -> new QueuedClaim(claim, parts, () -> wake.accept(claim.key())));
        return queued.acquire(queue, calledAt).thenCompose(outcome -> {
            if (!queue && outcome instanceof AcquireOutcome.Taken) {
                if (queued.mayBeInStore()) {
                    return release(claim).thenApply(left -> outcome);
                }
                claims.remove(claim.owner(), queued);
            }
            return CompletableFuture.completedFuture(outcome);
        });
    }

    @Override
    public CompletionStage<List<Renewal>> renew(List<Claim> due) {
        long calledAt = System.nanoTime();
        // A transaction may write a key only once.
        Map<String, Claim> held = new HashMap<>();
        due.stream().filter(claim -> tokenOf(claim) > 0).forEach(claim -> held.put(claim.owner(), claim));
        Map<String, CompletableFuture<Renewal>> answers = new HashMap<>();
        held.values().stream().collect(Collectors.groupingBy(Claim::lease)).forEach((length, alike) -> {
            for (int from = 0; from < alike.size(); from += RENEWALS_AT_ONCE) {
                List<Claim> batch = alike.subList(from, Math.min(alike.size(), from + RENEWALS_AT_ONCE));
                CompletableFuture<List<Renewal>> replies = leases.with(length, lease -> renew(batch, lease, calledAt));
                IntStream.range(0, batch.size())
                        .forEach(i -> answers.put(batch.get(i).owner(), replies.thenApply(each -> each.get(i))));
            }
        });
        CompletableFuture<Renewal> gone = CompletableFuture.completedFuture(new Renewal.Gone());
        return Renewal.all(due.stream()
                .map(claim -> answers.getOrDefault(claim.owner(), gone))
                .toList());
    }

    private CompletableFuture<List<Renewal>> renew(List<Claim> batch, Leases.Lease lease, long calledAt) {
        TxnRequest.Builder all = TxnRequest.newBuilder();
        batch.forEach(claim -> all.addSuccess(requests.renew(claim, tokenOf(claim), lease)));
        Renewal extended = new Renewal.Extended(lease.leftAt(calledAt));
        return connection
                .write(all.build())
                .thenApply(reply -> reply.getResponsesList().stream()
                        .map(each -> Requests.isRenewed(each) ? extended : new Renewal.Gone())
                        .toList());
    }

    /** Returns -1, which no entry has, unless the claim is granted. A 0 would match a missing entry. */
    private long tokenOf(Claim claim) {
        QueuedClaim queued = claims.get(claim.owner());
        return queued == null || queued.token() == 0 ? -1 : queued.token();
    }

    @Override
    public CompletionStage<Void> release(Claim claim) {
        QueuedClaim queued = claims.remove(claim.owner());
        // Of a release that is being repeated, nothing is known any more.
        return queued == null || queued.end()
                ? cancel(claim)
                : connection
                        .call(KVGrpc.getDeleteRangeMethod(), requests.release(claim), () -> {})
                        .thenAccept(reply ->
                                waiters.released(claim.key(), reply.getHeader().getRevision()));
    }

    @Override
    public CompletionStage<Void> cancel(Claim claim) {
        Optional.ofNullable(claims.remove(claim.owner())).ifPresent(QueuedClaim::end);
        return leases.with(claim.lease(), lease -> connection.write(requests.cancel(claim, lease)))
                .thenAccept(
                        reply -> waiters.released(claim.key(), reply.getHeader().getRevision()));
    }

    @Override
    public CompletionStage<LockState> inspect(String key) {
        return administration.inspect(key);
    }

    @Override
    public CompletionStage<KeyPage> list(String cursor, int size) {
        return administration.list(cursor, size);
    }

    @Override
    public CompletionStage<Boolean> revoke(String key, String owner) {
        return administration.revoke(key, owner);
    }

    @Override
    public Set<Ability> abilities() {
        return Set.of(Ability.SHARING, Ability.ADMINISTRATION);
    }

    /** Renews often enough that a holder survives an election, or the switch from a frozen member. */
    @Override
    public int renewalsPerLease() {
        return 4;
    }

    @Override
    public void close() {
        connection.close();
    }
}

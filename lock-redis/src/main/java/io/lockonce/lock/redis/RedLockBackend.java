package io.lockonce.lock.redis;

import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.spi.Ability;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.BackendListener;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.KeyPage;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spi.LockState;
import io.lockonce.lock.spi.Renewal;
import io.lockonce.redis.RedisOptions;
import io.lockonce.redis.ScriptRunner;
import io.lockonce.redis.ScriptRunners;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;

/** The backend named {@code redlock}: a lock is held while a majority of independent Redis servers says so. */
public final class RedLockBackend implements LockBackend {

    private static final Duration INSPECT_GRACE = Duration.ofMillis(200);

    private final RedLockNodes nodes;
    private final String channel;
    private final Map<String, RedLockAcquisition> acquisitions = new ConcurrentHashMap<>();
    private final CompletableFuture<Void> started = new CompletableFuture<>();

    private RedLockBackend(RedLockNodes nodes) {
        this.nodes = nodes;
        channel = nodes.layout.channel(UUID.randomUUID().toString());
    }

    /**
     * Returns a backend on three or more servers.
     *
     * @param nodes each as {@code host:port} or {@code redis[s]://[[user]:password@]host[:port][/database]}
     * @param maxLease caps every lease, and is how long a node that has lost its data may not vote. Like the nodes, it
     *     must be the same in all applications that share locks.
     * @param acceptEviction whether a node that may evict locks is used all the same
     * @param prefix starts every Redis key
     * @throws IllegalArgumentException if an argument has another form, or a server is listed twice
     */
    public static RedLockBackend connectingTo(
            List<String> nodes, Duration maxLease, boolean acceptEviction, String prefix) {
        LockRequest.of("max-lease").leaseTime(maxLease);
        KeyLayout layout = KeyLayout.forRedLock(prefix);
        List<String> urls = nodes.stream()
                .map(node -> node.contains("://") ? node : "redis://" + node.strip())
                .toList();
        List<String> servers = urls.stream()
                .map(url -> ScriptRunners.serverOf(url).toLowerCase(Locale.ROOT))
                .toList();
        if (servers.size() < 3 || Set.copyOf(servers).size() < servers.size()) {
            throw new IllegalArgumentException(
                    "RedLock needs three or more servers, each listed once, but has " + servers + ".");
        }
        RedisOptions options = new RedisOptions(0, acceptEviction);
        return new RedLockBackend(new RedLockNodes(
                urls.stream()
                        .map(url -> ScriptRunners.connectingTo(url, options))
                        .toList(),
                maxLease,
                layout));
    }

    @Override
    public String name() {
        return "redlock";
    }

    @Override
    public CompletionStage<Void> start(BackendListener listener) {
        nodes.runners.forEach(node -> node.subscribe(channel, lock -> listener.wake(nodes.layout.keyOfLock(lock))));
        return nodes.start().whenComplete((done, failure) -> started.complete(null));
    }

    @Override
    public CompletionStage<AcquireOutcome> acquire(Claim claim, boolean queue) {
        RedLockAcquisition acquisition =
                acquisitions.computeIfAbsent(claim.owner(), owner -> new RedLockAcquisition(nodes, claim));
        return RedisRefusals.forEngine(started.copy()
                .completeOnTimeout(null, ScriptRunner.TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                .thenCompose(ready -> acquisition.acquire(queue ? channel : ""))
                .thenApply(outcome -> {
                    if (!queue && outcome instanceof AcquireOutcome.Taken) {
                        release(claim);
                    }
                    return outcome;
                }));
    }

    @Override
    public CompletionStage<List<Renewal>> renew(List<Claim> claims) {
        return Renewal.all(claims.stream()
                .map(claim -> acquisitions.get(claim.owner()))
                .map(held ->
                        held == null ? CompletableFuture.<Renewal>completedFuture(new Renewal.Gone()) : held.renew())
                .toList());
    }

    /** Serves as {@code cancel} too, since an acquisition knows which of its calls got no reply. */
    @Override
    public CompletionStage<Void> release(Claim claim) {
        RedLockAcquisition known = acquisitions.remove(claim.owner());
        return known != null ? known.release(false) : new RedLockAcquisition(nodes, claim).release(true);
    }

    @Override
    public CompletionStage<LockState> inspect(String key) {
        return nodes.askAll(INSPECT_GRACE, node -> LockScripts.inspect(node, nodes.layout, key))
                .thenApply(this::merge);
    }

    /** An owner counts as a holder if it could have a majority, together with the nodes that did not answer. */
    private LockState merge(List<LockState> states) {
        int silent = nodes.runners.size() - states.size();
        List<String> votes =
                states.stream().flatMap(state -> state.holders().stream()).toList();
        List<String> holders = votes.stream()
                .filter(owner -> Collections.frequency(votes, owner) + silent >= nodes.majority)
                .distinct()
                .toList();
        return new LockState(
                holders,
                states.stream()
                        .map(LockState::waiters)
                        .sorted(Comparator.comparingInt(waiters -> -waiters.size()))
                        .flatMap(List::stream)
                        .distinct()
                        .filter(owner -> !holders.contains(owner))
                        .toList(),
                states.stream()
                        .flatMap(state -> state.since().entrySet().stream())
                        .collect(Collectors.toMap(
                                Map.Entry::getKey, Map.Entry::getValue, BinaryOperator.minBy(Instant::compareTo))),
                states.stream().flatMap(state -> state.revoked().stream()).collect(Collectors.toSet()));
    }

    /** All pages come from one node, whose index starts the cursor. */
    @Override
    public CompletionStage<KeyPage> list(String cursor, int size) {
        if (cursor.isEmpty()) {
            return nodes.anyVoter().thenCompose(node -> list(node, "", size));
        }
        String[] parts = cursor.split("-", 2);
        if (!cursor.matches("[0-9]{1,3}-.+") || Integer.parseInt(parts[0]) >= nodes.runners.size()) {
            throw KeyScan.unknown(cursor);
        }
        return list(Integer.parseInt(parts[0]), parts[1], size);
    }

    private CompletionStage<KeyPage> list(int node, String cursor, int size) {
        return KeyScan.page(nodes.runners.get(node), nodes.layout, cursor, size)
                .thenApply(page -> new KeyPage(page.keys(), page.next() == null ? null : node + "-" + page.next()));
    }

    /** Once a majority has marked the holder as revoked, no majority can renew its lock. */
    @Override
    public CompletionStage<Boolean> revoke(String key, String owner) {
        return nodes.askAll(INSPECT_GRACE, node -> LockScripts.revoke(node, nodes.layout, key, owner))
                .thenApply(answers -> {
                    int revoked = Collections.frequency(answers, true);
                    if (revoked > 0 && revoked < nodes.majority) {
                        throw new LockBackendException("Too few RedLock nodes have that holder. Try again.", null);
                    }
                    return revoked > 0;
                });
    }

    @Override
    public Set<Ability> abilities() {
        return Set.of(Ability.ADMINISTRATION);
    }

    @Override
    public void close() {
        nodes.close();
    }
}

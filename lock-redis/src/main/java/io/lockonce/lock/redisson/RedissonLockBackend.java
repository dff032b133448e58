package io.lockonce.lock.redisson;

import io.lockonce.internal.StartUp;
import io.lockonce.lock.redis.RedisLockBackend;
import io.lockonce.lock.redis.RedisRefusals;
import io.lockonce.lock.spi.Ability;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.BackendListener;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.KeyPage;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spi.LockState;
import io.lockonce.lock.spi.Renewal;
import io.lockonce.redis.RedisOptions;
import io.lockonce.redis.RedisScript;
import io.lockonce.redis.RedissonScriptRunners;
import io.lockonce.redis.ScriptCall;
import io.lockonce.redis.ScriptRunner;
import io.lockonce.redis.ScriptTrial;
import io.lockonce.redis.WakeUps;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.redisson.RedissonObject;
import org.redisson.api.RPatternTopic;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.StringCodec;

/**
 * The backend named {@code redisson}, for a fleet that is moving from Redisson's {@code getLock(key)}.
 *
 * <p>A holder has two locks. First comes that of the {@code redis} backend, which gives it a place in the queue and a
 * fencing token, and keeps out instances that have moved on to that backend. Then comes Redisson's, in the name of the
 * holder's thread, so that Redisson's code re-enters it there and waits for it elsewhere.
 */
public final class RedissonLockBackend implements LockBackend {

    private static final RedisScript ACQUIRE = script("acquire.lua");
    private static final RedisScript RENEW = script("renew.lua");
    private static final RedisScript RELEASE = script("release.lua");
    private static final RedisScript INSPECT = script("inspect.lua");
    private static final String UNLOCKS = "redisson_lock__channel:*";
    private static final List<String> COMMANDS =
            List.of("SET", "DEL", "EXISTS", "PTTL", "PEXPIRE", "HEXISTS", "HKEYS", "HSET", "HINCRBY", "HDEL");

    private final RedissonClient redisson;
    private final ScriptRunner scripts;
    private final RedisLockBackend firstLock;
    private final Duration watchdogLease;

    // For claims that wait for a lock which code that calls Redisson directly is holding.
    private final Map<String, String> channelByOwner = new ConcurrentHashMap<>();
    private final Map<String, Claim> waiterByChannel = new ConcurrentHashMap<>();
    private volatile Consumer<String> wake = key -> {};
    private volatile Runnable unsubscribe = () -> {};

    /**
     * Creates a backend whose first lock is on the given one, which it closes with itself. The client stays the
     * caller's, and must run until the backend is closed.
     */
    public RedissonLockBackend(RedissonClient redisson, RedisOptions options, RedisLockBackend firstLock) {
        this.redisson = redisson;
        this.firstLock = firstLock;
        scripts = RedissonScriptRunners.using(redisson, options);
        watchdogLease = Duration.ofMillis(redisson.getConfig().getLockWatchdogTimeout());
    }

    /**
     * Returns a backend that keeps both locks on Redisson's servers.
     *
     * @param prefix starts the keys of the first lock; Redisson's has the key as its name
     */
    public static RedissonLockBackend using(RedissonClient redisson, RedisOptions options, String prefix) {
        return new RedissonLockBackend(
                redisson, options, new RedisLockBackend(RedissonScriptRunners.using(redisson, options), prefix));
    }

    @Override
    public String name() {
        return "redisson";
    }

    @Override
    public CompletionStage<Void> start(BackendListener listener) {
        return start(listener, firstLock.start(listener), scripts.connect().thenCompose(done -> tryScripts()));
    }

    @Override
    public CompletionStage<Void> restart(BackendListener listener) {
        return start(listener, firstLock.restart(listener), scripts.connect());
    }

    private CompletionStage<Void> start(
            BackendListener listener, CompletionStage<Void> firstStarted, CompletionStage<Void> secondStarted) {
        wake = listener::wake;
        listenForUnlocks(listener);
        return StartUp.all(List.of(firstStarted, secondStarted));
    }

    private CompletionStage<Void> tryScripts() {
        return ScriptTrial.run(scripts, (tag, server) -> {
            List<String> lock = List.of(firstLock.prefix() + ":{" + tag + "}:redisson");
            List<String> holder = List.of("holder", "one", "60000", "");
            List<String> rival = List.of("rival", "another", "60000", "");
            return new ScriptTrial(firstLock.prefix() + ":*", COMMANDS, "")
                    .step("acquire", new ScriptCall(ACQUIRE, lock, holder), yes -> yes.equals(1L))
                    .step("wait", new ScriptCall(ACQUIRE, lock, rival), no -> no.equals(0L))
                    .step("renew", new ScriptCall(RENEW, lock, holder), yes -> yes.equals(1L))
                    .step("release", new ScriptCall(RELEASE, lock, holder));
        });
    }

    /** No {@code NameMapper} changes a pattern. */
    private void listenForUnlocks(BackendListener listener) {
        RPatternTopic topic = redisson.getPatternTopic(UNLOCKS, StringCodec.INSTANCE);
        CompletionStage<Integer> id = topic.addListenerAsync(String.class, (pattern, channel, message) -> {
                    Claim waiter = waiterByChannel.get(channel.toString());
                    if (waiter != null) {
                        listener.wake(waiter.key());
                    }
                })
                .whenComplete((added, failure) -> {
                    if (failure != null) {
                        WakeUps.warnIfRefused(UNLOCKS, failure);
                    }
                });
        unsubscribe = () -> id.thenAccept(topic::removeListenerAsync);
    }

    @Override
    public CompletionStage<AcquireOutcome> acquire(Claim claim, boolean queue) {
        return firstLock
                .acquire(claim, queue)
                .thenCompose(outcome -> outcome instanceof AcquireOutcome.Granted granted
                        ? acquireSecond(claim, queue, granted)
                        : nameHolder(claim.alias(), outcome));
    }

    /** Names Redisson's holder if there is one, since the first lock's holder may itself be waiting for it. */
    private CompletionStage<AcquireOutcome> nameHolder(String key, AcquireOutcome first) {
        return scripts.run(new ScriptCall(INSPECT, List.of(key), List.of()))
                .handle((reply, failure) ->
                        failure != null || reply.isEmpty() ? first : new AcquireOutcome.Taken((String) reply.get(0)));
    }

    private CompletionStage<AcquireOutcome> acquireSecond(Claim claim, boolean queue, AcquireOutcome.Granted first) {
        return run(ACQUIRE, claim, "").thenCompose(reply -> {
            if (isYes(reply)) {
                return CompletableFuture.completedFuture(
                        new AcquireOutcome.Granted(first.token(), capped(first.validity())));
            } else if (!queue) {
                return firstLock.release(claim).thenApply(released -> taken(reply));
            }
            waiterByChannel.put((String) reply.get(1), claim);
            if (channelByOwner.put(claim.owner(), (String) reply.get(1)) == null) {
                // The release may have been announced before anybody listened for it.
                wake.accept(claim.key());
            }
            return CompletableFuture.completedFuture(taken(reply));
        });
    }

    private static AcquireOutcome taken(List<Object> reply) {
        return new AcquireOutcome.Taken(reply.size() > 2 ? (String) reply.get(2) : null);
    }

    @Override
    public CompletionStage<List<Renewal>> renew(List<Claim> claims) {
        CompletionStage<List<Renewal>> first = firstLock.renew(claims);
        return Renewal.all(IntStream.range(0, claims.size())
                .mapToObj(i ->
                        run(RENEW, claims.get(i), "").thenCombine(first, (reply, all) -> both(reply, all.get(i))))
                .toList());
    }

    private Renewal both(List<Object> reply, Renewal first) {
        if (!isYes(reply)) {
            return new Renewal.Gone();
        }
        return first instanceof Renewal.Extended extended ? new Renewal.Extended(capped(extended.validity())) : first;
    }

    /** A {@code NameMapper} often adds the calling thread's tenant. */
    @Override
    public Map<String, String> aliases(List<String> keys) {
        return keys.stream().collect(Collectors.toMap(key -> key, this::mapped));
    }

    private String mapped(String key) {
        return ((RedissonObject) redisson.getBucket(key, StringCodec.INSTANCE)).getRawName();
    }

    @Override
    public boolean allowsHandOff() {
        return false;
    }

    /** Renews often, because a nested Redisson call resets the expiry to whatever lease it asks for. */
    @Override
    public int renewalsPerLease() {
        return 15;
    }

    @Override
    public CompletionStage<Void> release(Claim claim) {
        return releaseSecond(claim, "").thenAcceptBoth(firstLock.release(claim), (left, released) -> {});
    }

    @Override
    public CompletionStage<Void> cancel(Claim claim) {
        return releaseSecond(claim, "doubtful").thenAcceptBoth(firstLock.cancel(claim), (left, released) -> {});
    }

    private CompletionStage<List<Object>> releaseSecond(Claim claim, String doubt) {
        String channel = channelByOwner.remove(claim.owner());
        if (channel != null) {
            waiterByChannel.remove(channel, claim);
        }
        return run(RELEASE, claim, doubt);
    }

    @Override
    public CompletionStage<LockState> inspect(String key) {
        return firstLock
                .inspect(key)
                .thenCombine(scripts.run(new ScriptCall(INSPECT, List.of(mapped(key)), List.of())), (first, reply) -> {
                    List<String> holders =
                            reply.stream().map(String.class::cast).toList();
                    return new LockState(
                            holders,
                            Stream.concat(first.holders().stream(), first.waiters().stream())
                                    .filter(owner -> !holders.contains(owner))
                                    .toList(),
                            first.since(),
                            first.revoked());
                });
    }

    /** Lists the keys that Lockonce holds or awaits. Redisson's names cannot be told from other hashes. */
    @Override
    public CompletionStage<KeyPage> list(String cursor, int size) {
        return firstLock.list(cursor, size);
    }

    @Override
    public CompletionStage<Boolean> revoke(String key, String owner) {
        return inspect(key)
                .thenCompose(state -> state.holders().contains(owner)
                        ? firstLock.revoke(key, owner)
                        : CompletableFuture.completedFuture(false));
    }

    @Override
    public Set<Ability> abilities() {
        return Set.of(Ability.ADMINISTRATION);
    }

    @Override
    public void close() {
        if (!redisson.isShuttingDown()) {
            unsubscribe.run();
        }
        scripts.close();
        firstLock.close();
    }

    private CompletableFuture<List<Object>> run(RedisScript script, Claim claim, String doubt) {
        String thread = redisson.getId() + ":" + (claim.thread() != 0 ? String.valueOf(claim.thread()) : claim.owner());
        return RedisRefusals.forEngine(scripts.run(new ScriptCall(
                script,
                List.of(claim.alias()),
                List.of(
                        claim.owner(),
                        thread,
                        String.valueOf(capped(claim.lease()).toMillis()),
                        doubt),
                RedissonLockBackend::isYes)));
    }

    /**
     * A nested {@code lock()} sets the expiry to the lease of Redisson's watchdog, so no longer one can be trusted.
     */
    private Duration capped(Duration lease) {
        return Collections.min(List.of(lease, watchdogLease));
    }

    private static boolean isYes(List<Object> reply) {
        return !reply.isEmpty() && reply.get(0).equals(1L);
    }

    private static RedisScript script(String name) {
        return RedisScript.load(RedissonLockBackend.class, "layout.lua", name);
    }
}

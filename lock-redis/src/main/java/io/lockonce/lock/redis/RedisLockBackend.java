package io.lockonce.lock.redis;

import io.lockonce.internal.Scheduler;
import io.lockonce.internal.StartUp;
import io.lockonce.lock.spi.Ability;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.BackendListener;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.KeyPage;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spi.LockState;
import io.lockonce.lock.spi.Renewal;
import io.lockonce.redis.ExpiringScript;
import io.lockonce.redis.RedisErrors;
import io.lockonce.redis.RedisOptions;
import io.lockonce.redis.RedisScript;
import io.lockonce.redis.ScriptCall;
import io.lockonce.redis.ScriptRunner;
import io.lockonce.redis.ScriptRunners;
import io.lockonce.redis.ScriptTrial;
import io.lockonce.redis.Sweeper;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** The backend named {@code redis}: each operation is one Lua script, sent over connections of its own. */
public final class RedisLockBackend implements LockBackend {

    /** How long nothing is granted after Redis has lost data, unless another time is given. */
    public static final Duration DEFAULT_GRACE_PERIOD = Duration.ofSeconds(3);

    static final ExpiringScript ACQUIRE =
            LockScripts.withFastPaths("acquire-batch.lua", "acquire-free.lua", "acquire.lua");
    static final RedisScript RENEW = LockScripts.load("shares.lua", "renew.lua").withoutIndex();
    private static final Long OTHER_EPOCH = -1L;

    private final KeyLayout layout;
    private final ScriptRunner redis;
    private final String channel;
    private final Sweeper sweeper;
    private final EpochStore epochs;
    private final Scheduler scheduler = Scheduler.system("lockonce-redis");
    private volatile @Nullable LockRecovery recovery;

    /**
     * Creates a backend that closes the runner with itself.
     *
     * @param prefix starts every Redis key; applications share locks when it is the same
     * @throws IllegalArgumentException if the prefix is not supported
     */
    public RedisLockBackend(ScriptRunner redis, String prefix) {
        this(redis, prefix, DEFAULT_GRACE_PERIOD);
    }

    /**
     * As {@link #RedisLockBackend(ScriptRunner, String)}, with another grace period.
     *
     * @param gracePeriod how long, after Redis has lost data, holders may take their locks back while nobody else is
     *     granted one; from 0 to 24 hours
     */
    public RedisLockBackend(ScriptRunner redis, String prefix, Duration gracePeriod) {
        if (gracePeriod.isNegative() || gracePeriod.compareTo(Duration.ofHours(24)) > 0) {
            throw new IllegalArgumentException(
                    "The grace period must be from 0 to 24 hours, but is " + gracePeriod + ".");
        }
        this.redis = redis;
        layout = new KeyLayout(prefix);
        sweeper = LockScripts.sweeper(redis, layout);
        epochs = new RedisEpochStore(redis, layout, sweeper, gracePeriod);
        channel = layout.channel(UUID.randomUUID().toString());
    }

    /**
     * Returns a backend with the servers, credentials, TLS settings and database of a Lettuce or Jedis factory, which
     * must stay running until the backend is closed.
     *
     * @param prefix starts every Redis key; applications share locks when it is the same
     * @throws IllegalArgumentException if the prefix or the driver is not supported
     */
    public static RedisLockBackend using(RedisConnectionFactory factory, String prefix) {
        return new RedisLockBackend(ScriptRunners.using(factory, RedisOptions.DEFAULTS), prefix);
    }

    /**
     * As {@link #using}, for the server at {@code redis[s]://[[user]:password@]host[:port][/database]}.
     *
     * @throws IllegalArgumentException if the URL or the prefix has another form
     */
    public static RedisLockBackend connectingTo(String url, String prefix) {
        return new RedisLockBackend(ScriptRunners.connectingTo(url, RedisOptions.DEFAULTS), prefix);
    }

    /** Returns what every Redis key of this backend starts with. */
    public String prefix() {
        return layout.prefix();
    }

    @Override
    public String name() {
        return "redis";
    }

    @Override
    public CompletionStage<Void> start(BackendListener listener) {
        return start(listener, false);
    }

    @Override
    public CompletionStage<Void> restart(BackendListener listener) {
        return start(listener, true);
    }

    private CompletionStage<Void> start(BackendListener listener, boolean again) {
        redis.subscribe(channel, lock -> listener.wake(layout.keyOfLock(lock)));
        LockRecovery started = new LockRecovery(epochs, scheduler, listener);
        if (again) {
            started.suspectLoss();
        }
        recovery = started;
        sweeper.start();
        CompletionStage<Void> connected = redis.connect();
        CompletionStage<Void> watched = connected
                .handle((done, failure) -> started.start(failure != null && !RedisErrors.isRefusal(failure)))
                .thenCompose(Function.identity())
                .thenCompose(watching -> connected);
        return again ? watched : StartUp.all(List.of(watched, connected.thenCompose(done -> tryScripts())));
    }

    private CompletionStage<Void> tryScripts() {
        return ScriptTrial.run(redis, (tag, server) -> new LockTrials(layout, tag, server).onPrimary());
    }

    @Override
    public CompletionStage<AcquireOutcome> acquire(Claim claim, boolean queue) {
        return RedisRefusals.forEngine(acquire(claim, queue, true));
    }

    private CompletionStage<AcquireOutcome> acquire(Claim claim, boolean queue, boolean mayRepeat) {
        String key = claim.key();
        LockRecovery locks = recovery();
        List<String> keys = layout.allWithEpoch(claim);
        AtomicReference<String> named = new AtomicReference<>();
        return redis.run(layout.fence(key), server -> {
                    String epoch = locks.epochFor(key, server);
                    named.set(epoch);
                    List<String> arguments = List.of(
                            claim.owner(), millis(claim), queue ? channel : "", String.valueOf(claim.limit()), epoch);
                    return ACQUIRE.call(server, () -> layout.index(key), keys, arguments, LockScripts::isYes);
                })
                .thenCompose(reply -> {
                    if (reply.get(0).equals(OTHER_EPOCH)) {
                        return locks.probe(key).thenCompose(report -> afterProbe(claim, queue, mayRepeat, report));
                    } else if (!LockScripts.isYes(reply)) {
                        return CompletableFuture.completedFuture(LockScripts.taken(reply));
                    }
                    long token = (Long) reply.get(0);
                    locks.granted(claim, token, Objects.requireNonNull(named.get()));
                    return CompletableFuture.completedFuture(new AcquireOutcome.Granted(token, validity(claim)));
                });
    }

    /** A key that looks free in a grace period is not called taken, or a job would be skipped in silence. */
    private CompletionStage<AcquireOutcome> afterProbe(
            Claim claim, boolean queue, boolean mayRepeat, EpochStore.Report report) {
        String holder = report.holder();
        if (!report.inGrace() && mayRepeat) {
            return acquire(claim, queue, false);
        } else if (holder == null || holder.equals(claim.owner())) {
            throw new IllegalStateException("Redis has just restarted, failed over or been flushed, and grants nothing"
                    + " until the holders have had lockonce.lock.redis.grace-period to take their locks back");
        }
        return CompletableFuture.completedFuture(LockScripts.takenBy(holder));
    }

    /** A script for each, since the keys are in different slots. They still share a round trip. */
    @Override
    public CompletionStage<List<Renewal>> renew(List<Claim> claims) {
        return Renewal.all(claims.stream().map(this::renew).toList());
    }

    private CompletableFuture<Renewal> renew(Claim claim) {
        recovery().renewing(claim);
        ScriptCall call = new ScriptCall(
                RENEW, List.of(layout.lock(claim.key())), List.of(claim.owner(), millis(claim)), LockScripts::isYes);
        return RedisRefusals.forEngine(redis.run(call)
                .thenCompose(reply -> LockScripts.isYes(reply)
                        ? CompletableFuture.completedFuture(true)
                        : recovery().restore(claim))
                .thenApply(held -> held ? new Renewal.Extended(validity(claim)) : new Renewal.Gone()));
    }

    @Override
    public CompletionStage<Void> release(Claim claim) {
        return release(claim, false);
    }

    @Override
    public CompletionStage<Void> cancel(Claim claim) {
        return release(claim, true);
    }

    private CompletionStage<Void> release(Claim claim, boolean doubtful) {
        boolean mark = recovery().releasing(claim) || doubtful;
        return RedisRefusals.forEngine(redis.run(
                        layout.fence(claim.key()), server -> LockScripts.release(server, layout, claim, mark)))
                .thenAccept(reply -> {});
    }

    @Override
    public CompletionStage<LockState> inspect(String key) {
        return RedisRefusals.forEngine(LockScripts.inspect(redis, layout, key));
    }

    @Override
    public CompletionStage<KeyPage> list(String cursor, int size) {
        return KeyScan.page(redis, layout, cursor, size);
    }

    @Override
    public CompletionStage<Boolean> revoke(String key, String owner) {
        return RedisRefusals.forEngine(LockScripts.revoke(redis, layout, key, owner));
    }

    @Override
    public Set<Ability> abilities() {
        return Set.of(Ability.SHARING, Ability.MIN_HOLD, Ability.ADMINISTRATION);
    }

    @Override
    public void close() {
        scheduler.close();
        sweeper.close();
        redis.close();
    }

    private LockRecovery recovery() {
        return Objects.requireNonNull(recovery, "The backend has not been started");
    }

    private static Duration validity(Claim claim) {
        Duration lease = claim.lease();
        return lease.toNanosPart() % 1_000_000 == 0 ? lease : Duration.ofMillis(lease.toMillis());
    }

    private static String millis(Claim claim) {
        return String.valueOf(claim.lease().toMillis());
    }
}

package io.lockonce.lock.redis;

import io.lockonce.lock.spi.Ability;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.BackendListener;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.KeyPage;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spi.LockState;
import io.lockonce.lock.spi.Renewal;
import io.lockonce.redis.RedisErrors;
import io.lockonce.redis.RedisOptions;
import io.lockonce.redis.RedisScript;
import io.lockonce.redis.ScriptCall;
import io.lockonce.redis.ScriptRunner;
import io.lockonce.redis.ScriptRunners;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** The backend named {@code redis}: each operation is one Lua script, sent over connections of its own. */
public final class RedisLockBackend implements LockBackend {

    private static final RedisScript ACQUIRE = LockScripts.loadAfter("acquire-free.lua", "acquire.lua");
    private static final RedisScript RENEW = LockScripts.load("shares.lua", "renew.lua");

    private final KeyLayout layout;
    private final ScriptRunner redis;
    private final String channel;

    /**
     * Creates a backend that closes the runner with itself.
     *
     * @param prefix starts every Redis key; applications share locks when it is the same
     * @throws IllegalArgumentException if the prefix is not supported
     */
    public RedisLockBackend(ScriptRunner redis, String prefix) {
        this.redis = redis;
        layout = new KeyLayout(prefix);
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

    @Override
    public String name() {
        return "redis";
    }

    @Override
    public CompletionStage<Void> start(BackendListener listener) {
        redis.subscribe(channel, lock -> listener.wake(layout.keyOfLock(lock)));
        return redis.connect();
    }

    @Override
    public CompletionStage<AcquireOutcome> acquire(Claim claim, boolean queue) {
        return run(new ScriptCall(
                        ACQUIRE,
                        layout.all(claim),
                        List.of(claim.owner(), millis(claim), queue ? channel : "", String.valueOf(claim.limit())),
                        LockScripts::isYes))
                .thenApply(reply -> LockScripts.isYes(reply)
                        ? new AcquireOutcome.Granted((Long) reply.get(0), validity(claim))
                        : LockScripts.taken(reply));
    }

    /** A script for each, since the keys are in different slots. They still share a round trip. */
    @Override
    public CompletionStage<List<Renewal>> renew(List<Claim> claims) {
        return Renewal.all(claims.stream().map(this::renew).toList());
    }

    private CompletableFuture<Renewal> renew(Claim claim) {
        return run(new ScriptCall(
                        RENEW,
                        List.of(layout.lock(claim.key())),
                        List.of(claim.owner(), millis(claim)),
                        LockScripts::isYes))
                .thenApply(
                        reply -> LockScripts.isYes(reply) ? new Renewal.Extended(validity(claim)) : new Renewal.Gone());
    }

    @Override
    public CompletionStage<Void> release(Claim claim) {
        return run(LockScripts.release(layout, claim, false)).thenAccept(reply -> {});
    }

    @Override
    public CompletionStage<Void> cancel(Claim claim) {
        return run(LockScripts.release(layout, claim, true)).thenAccept(reply -> {});
    }

    @Override
    public CompletionStage<LockState> inspect(String key) {
        return RedisErrors.forEngine(LockScripts.inspect(redis, layout, key));
    }

    @Override
    public CompletionStage<KeyPage> list(String cursor, int size) {
        return KeyScan.page(redis, layout, cursor, size);
    }

    @Override
    public CompletionStage<Boolean> revoke(String key, String owner) {
        return RedisErrors.forEngine(LockScripts.revoke(redis, layout, key, owner));
    }

    @Override
    public Set<Ability> abilities() {
        return Set.of(Ability.SHARING, Ability.MIN_HOLD, Ability.ADMINISTRATION);
    }

    @Override
    public void close() {
        redis.close();
    }

    private CompletableFuture<List<Object>> run(ScriptCall call) {
        return RedisErrors.forEngine(redis.run(call));
    }

    private static Duration validity(Claim claim) {
        Duration lease = claim.lease();
        return lease.toNanosPart() % 1_000_000 == 0 ? lease : Duration.ofMillis(lease.toMillis());
    }

    private static String millis(Claim claim) {
        return String.valueOf(claim.lease().toMillis());
    }
}

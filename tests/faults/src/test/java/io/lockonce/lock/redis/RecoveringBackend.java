package io.lockonce.lock.redis;

import io.lockonce.internal.Scheduler;
import io.lockonce.lock.engine.ModelConnection;
import io.lockonce.lock.engine.ModelRedis;
import io.lockonce.lock.engine.World;
import io.lockonce.lock.spi.Ability;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.BackendListener;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spi.LockState;
import io.lockonce.lock.spi.Renewal;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;

/** The real {@link LockRecovery}, called as {@link RedisLockBackend} calls it, over a simulated server. */
public final class RecoveringBackend implements LockBackend {

    private final ModelRedis redis;
    private final ModelConnection connection;
    private final Scheduler scheduler;
    private LockRecovery recovery;

    public RecoveringBackend(ModelRedis redis, ModelConnection connection, World.Jvm jvm) {
        this.redis = redis;
        this.connection = connection;
        scheduler = jvm.newScheduler();
    }

    @Override
    public String name() {
        return "recovering";
    }

    @Override
    public Set<Ability> abilities() {
        return Set.of(Ability.SHARING);
    }

    @Override
    public CompletionStage<Void> start(BackendListener listener) {
        connection.subscribe(listener);
        recovery = new LockRecovery(new Epochs(), scheduler, listener);
        return recovery.start(false);
    }

    @Override
    public CompletionStage<AcquireOutcome> acquire(Claim claim, boolean queue) {
        return acquire(claim, queue, true);
    }

    private CompletionStage<AcquireOutcome> acquire(Claim claim, boolean queue, boolean mayRepeat) {
        String epoch = recovery.epochFor(claim.key(), connection.identity());
        return connection.send(() -> redis.acquire(claim, queue, epoch)).thenCompose(outcome -> {
            if (outcome.isEmpty()) {
                return recovery.probe(claim.key()).thenCompose(report -> afterProbe(claim, queue, mayRepeat, report));
            } else if (outcome.get() instanceof AcquireOutcome.Granted granted) {
                recovery.granted(claim, granted.token(), epoch);
            }
            return CompletableFuture.completedFuture(outcome.get());
        });
    }

    private CompletionStage<AcquireOutcome> afterProbe(
            Claim claim, boolean queue, boolean mayRepeat, EpochStore.Report report) {
        if (!report.inGrace() && mayRepeat) {
            return acquire(claim, queue, false);
        } else if (report.holder() == null || report.holder().equals(claim.owner())) {
            throw new IllegalStateException("in a grace period");
        }
        return CompletableFuture.completedFuture(new AcquireOutcome.Taken());
    }

    @Override
    public CompletionStage<List<Renewal>> renew(List<Claim> claims) {
        return Renewal.all(claims.stream().map(this::renew).toList());
    }

    private CompletableFuture<Renewal> renew(Claim claim) {
        recovery.renewing(claim);
        return connection
                .send(() -> redis.renew(claim))
                .thenCompose(answer -> answer instanceof Renewal.Extended
                        ? CompletableFuture.completedFuture(true)
                        : recovery.restore(claim))
                .thenApply(held -> held ? new Renewal.Extended(claim.lease()) : new Renewal.Gone());
    }

    @Override
    public CompletionStage<Void> release(Claim claim) {
        return release(claim, false);
    }

    private CompletionStage<Void> release(Claim claim, boolean doubtful) {
        boolean mark = recovery.releasing(claim) || doubtful;
        return connection.send(() -> {
            redis.release(claim, mark);
            return null;
        });
    }

    @Override
    public CompletionStage<Void> cancel(Claim claim) {
        return release(claim, true);
    }

    @Override
    public CompletionStage<LockState> inspect(String key) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void close() {
        scheduler.close();
    }

    private final class Epochs implements EpochStore {

        @Override
        public int groups() {
            return ModelRedis.GROUPS;
        }

        @Override
        public int groupOf(String key) {
            return ModelRedis.groupOf(key);
        }

        @Override
        public CompletableFuture<Report> probe(int group, String known, long lastToken, String key) {
            return ask(() -> redis.probe(group, known, lastToken, key));
        }

        @Override
        public CompletableFuture<Report> restore(Claim claim, String known, long token) {
            return ask(() -> redis.restore(claim, known, token));
        }

        private CompletableFuture<Report> ask(Supplier<ModelRedis.Reply> script) {
            Object used = connection.identity();
            return connection
                    .send(script)
                    .thenApply(reply -> new Report(reply.epoch(), reply.inGrace(), used, used, reply.holder()));
        }
    }
}

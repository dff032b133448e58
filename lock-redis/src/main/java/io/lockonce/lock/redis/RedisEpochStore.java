package io.lockonce.lock.redis;

import io.lockonce.internal.Stages;
import io.lockonce.lock.spi.Claim;
import io.lockonce.redis.ExpiringScript;
import io.lockonce.redis.RedisScript;
import io.lockonce.redis.ScriptCall;
import io.lockonce.redis.ScriptRunner;
import io.lockonce.redis.Server;
import io.lockonce.redis.Sweeper;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The epochs of lock groups in Redis, as {@code epoch.lua} keeps them. */
record RedisEpochStore(ScriptRunner redis, KeyLayout layout, Sweeper sweeper, Duration grace) implements EpochStore {

    static final RedisScript PROBE = LockScripts.load("epoch.lua", "probe.lua").withoutIndex();
    private static final ExpiringScript RESTORE = LockScripts.load("shares.lua", "epoch.lua", "restore.lua");

    @Override
    public int groups() {
        return layout.fences().size();
    }

    @Override
    public int groupOf(String key) {
        return layout.groupOf(key);
    }

    @Override
    public CompletableFuture<Report> probe(int group, String known, long lastToken, @Nullable String key) {
        String epoch = layout.epoch(group);
        String fence = layout.fences().get(group);
        ScriptCall call = ScriptCall.hint(
                PROBE,
                key == null ? List.of(epoch, fence) : List.of(epoch, fence, layout.lock(key)),
                List.of(known, String.valueOf(grace.toMillis()), String.valueOf(lastToken)));
        return run(group, server -> call, holder -> holder.equals("") ? null : holder.toString());
    }

    @Override
    public CompletableFuture<Report> restore(Claim claim, String known, long token) {
        int group = groupOf(claim.key());
        List<String> keys = List.of(
                layout.epoch(group), layout.fence(claim.key()), layout.lock(claim.key()), layout.cancelled(claim));
        List<String> arguments = List.of(
                known,
                String.valueOf(grace.toMillis()),
                String.valueOf(token),
                claim.owner(),
                String.valueOf(claim.lease().toMillis()),
                String.valueOf(claim.limit()));
        return run(
                group,
                server -> RESTORE.call(
                        server,
                        () -> layout.index(claim.key()),
                        keys,
                        arguments,
                        reply -> reply.get(2).equals(1L)),
                restored -> restored.equals(1L) ? claim.owner() : null);
    }

    private CompletableFuture<Report> run(
            int group, Function<Server, ScriptCall> call, Function<Object, @Nullable String> holder) {
        AtomicReference<Server> used = new AtomicReference<>();
        return Stages.call(() -> redis.run(layout.epoch(group), server -> {
                    used.set(server);
                    sweeper.notice(server);
                    return call.apply(server);
                }))
                .toCompletableFuture()
                .thenApply(reply -> {
                    String epoch = (String) reply.get(0);
                    Server connection = Objects.requireNonNull(used.get());
                    // A proxy may hide several servers behind one connection. The epoch's last part tells them apart.
                    Object server = List.of(connection, epoch.substring(epoch.indexOf(' ')));
                    return new Report(epoch, reply.get(1).equals(1L), connection, server, holder.apply(reply.get(2)));
                });
    }
}

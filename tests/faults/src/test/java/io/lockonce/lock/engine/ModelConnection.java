package io.lockonce.lock.engine;

import io.lockonce.faults.History;
import io.lockonce.internal.Stages;
import io.lockonce.lock.spi.BackendListener;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** One JVM's connection to a {@link ModelRedis}. Messages can be reordered, and are lost only if it breaks. */
public final class ModelConnection {

    private final World world;
    private final World.Jvm jvm;
    private final ModelRedis redis;
    private int cuts;
    private long cutUntil;

    ModelConnection(World world, World.Jvm jvm, ModelRedis redis) {
        this.world = world;
        this.jvm = jvm;
        this.redis = redis;
    }

    /** Returns a value that changes whenever the connection breaks. */
    public Object identity() {
        return List.of(redis.run, cuts);
    }

    public <T> CompletableFuture<T> send(Supplier<T> script) {
        CompletableFuture<T> reply = new CompletableFuture<>();
        Object sentOn = identity();
        boolean left = isOpen();
        int run = redis.run;
        world.after(delay(), () -> {
            // A request that was sent before the connection broke still arrives.
            CompletableFuture<T> result = left && run == redis.run
                    ? CompletableFuture.supplyAsync(script, Runnable::run)
                    : CompletableFuture.failedFuture(new IOException("connection refused"));
            world.after(delay(), () -> {
                CompletableFuture<T> heard = sentOn.equals(identity())
                        ? result
                        : CompletableFuture.failedFuture(new IOException("connection reset"));
                jvm.dispatch(() -> Stages.relay(heard, reply));
            });
        });
        return reply;
    }

    public void subscribe(BackendListener listener) {
        redis.store.listeners.add(key -> {
            if (isOpen()) {
                jvm.schedule(delay(), () -> listener.wake(key));
            }
        });
    }

    History.Fault cut(String name, long length) {
        cuts++;
        cutUntil = world.now() + length;
        return new History.Fault("cut", name, Set.of(History.Effect.CUTS_WORKER_OFF), world.now(), cutUntil);
    }

    private boolean isOpen() {
        return world.now() >= Math.max(cutUntil, redis.downUntil);
    }

    private long delay() {
        return world.upToMillis(world.chance(0.1) ? 30 : 2);
    }
}

package io.lockonce.lock.engine;

import io.lockonce.lock.spi.Ability;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.BackendListener;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spi.LockState;
import io.lockonce.lock.spi.Renewal;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;

/** One JVM's connection to the store. Until the faults end, messages are delayed, repeated, lost and reordered. */
final class UnreliableBackend implements LockBackend {

    private final World world;
    private final World.Jvm jvm;
    private final ModelStore store;
    private final Flaw flaw;
    private final Faults faults;

    /**
     * What the network does until {@code endAt}.
     *
     * @param odds of each delay, repeat and loss
     * @param replyDelay nanoseconds that are added to every reply
     * @param losesRenewals whether no renewal reaches the store
     */
    record Faults(long endAt, double odds, long replyDelay, boolean losesRenewals) {}

    UnreliableBackend(World world, World.Jvm jvm, ModelStore store, Flaw flaw, Faults faults) {
        this.world = world;
        this.jvm = jvm;
        this.store = store;
        this.flaw = flaw;
        this.faults = faults;
    }

    private <T> CompletableFuture<T> send(Supplier<T> operation) {
        CompletableFuture<T> reply = new CompletableFuture<>();
        Runnable arrive = () -> {
            T answer = operation.get();
            long delay = world.now() < faults.endAt() ? faults.replyDelay() : 0;
            carry(() -> jvm.schedule(delay, () -> reply.complete(answer)), reply);
        };
        carry(arrive, reply);
        if (isTroubled()) {
            carry(arrive, reply);
        }
        return reply;
    }

    /** When a message is lost, the caller gets either no reply or a broken connection. */
    private void carry(Runnable delivery, CompletableFuture<?> reply) {
        if (!isTroubled()) {
            world.after(world.upToMillis(isTroubled() ? 2_500 : isTroubled() ? 400 : 2), delivery);
        } else if (world.chance(0.5)) {
            jvm.schedule(world.upToMillis(300), () -> reply.completeExceptionally(new IOException("connection reset")));
        }
    }

    private boolean isTroubled() {
        return world.now() < faults.endAt() && world.chance(faults.odds());
    }

    private Duration asSeenBy(long sentAt, Duration validity) {
        return flaw == Flaw.DEADLINE_FROM_THE_REPLY ? validity.plusNanos(world.now() - sentAt) : validity;
    }

    @Override
    public String name() {
        return "unreliable";
    }

    @Override
    public Set<Ability> abilities() {
        return Set.of(Ability.SHARING);
    }

    @Override
    public CompletionStage<Void> start(BackendListener listener) {
        store.listeners.add(key -> carry(() -> jvm.dispatch(() -> listener.wake(key)), new CompletableFuture<>()));
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public CompletionStage<AcquireOutcome> acquire(Claim claim, boolean queue) {
        long sentAt = world.now();
        return send(() -> store.acquire(claim, queue))
                .thenApply(outcome -> outcome instanceof AcquireOutcome.Granted granted
                        ? new AcquireOutcome.Granted(granted.token(), asSeenBy(sentAt, granted.validity()))
                        : outcome);
    }

    @Override
    public CompletionStage<List<Renewal>> renew(List<Claim> claims) {
        if (faults.losesRenewals() && world.now() < faults.endAt()) {
            return new CompletableFuture<>();
        }
        long sentAt = world.now();
        return send(() -> claims.stream()
                        .map(claim ->
                                flaw == Flaw.NO_RENEWAL ? new Renewal.Extended(claim.lease()) : store.renew(claim))
                        .toList())
                .thenApply(answers -> answers.stream()
                        .map(answer -> answer instanceof Renewal.Extended extended
                                ? new Renewal.Extended(asSeenBy(sentAt, extended.validity()))
                                : answer)
                        .toList());
    }

    @Override
    public CompletionStage<Void> release(Claim claim) {
        return remove(claim, false);
    }

    @Override
    public CompletionStage<Void> cancel(Claim claim) {
        return remove(claim, true);
    }

    private CompletionStage<Void> remove(Claim claim, boolean forGood) {
        return send(() -> {
            store.release(claim, forGood, flaw != Flaw.RELEASE_WITHOUT_OWNER_CHECK);
            return null;
        });
    }

    @Override
    public CompletionStage<LockState> inspect(String key) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void close() {}
}

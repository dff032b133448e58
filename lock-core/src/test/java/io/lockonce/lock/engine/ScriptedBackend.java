package io.lockonce.lock.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.lock.spi.Ability;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.BackendListener;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spi.LockState;
import io.lockonce.lock.spi.Renewal;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** Records what the engine sends. It grants, extends and releases at once until a test scripts an operation. */
final class ScriptedBackend implements LockBackend {

    final Operation<Claim, AcquireOutcome> acquires = new Operation<>(this::grant);
    final Operation<List<Claim>, List<Renewal>> renewals = new Operation<>(ScriptedBackend::extend);
    final Operation<Claim, Void> releases = new Operation<>(claim -> null);
    final Operation<Claim, Void> cancels = new Operation<>(claim -> null);
    final AtomicInteger starts = new AtomicInteger();
    final AtomicInteger closes = new AtomicInteger();
    volatile BackendListener listener;
    volatile boolean askedToQueue;
    volatile Runnable onClose = () -> {};

    private final String name;
    private final AtomicLong tokens = new AtomicLong();

    ScriptedBackend(String name) {
        this.name = name;
    }

    AcquireOutcome grant(Claim claim) {
        return new AcquireOutcome.Granted(tokens.incrementAndGet(), claim.lease());
    }

    static List<Renewal> extend(List<Claim> claims) {
        return claims.stream()
                .<Renewal>map(claim -> new Renewal.Extended(claim.lease()))
                .toList();
    }

    void heldByRival() {
        acquires.answer(claim -> new AcquireOutcome.Taken());
    }

    void revoke(String key) {
        acquires.sent().stream()
                .filter(claim -> claim.key().equals(key))
                .forEach(claim -> listener.lost(claim, "revoked"));
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public CompletionStage<Void> start(BackendListener listener) {
        this.listener = listener;
        starts.incrementAndGet();
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public CompletionStage<AcquireOutcome> acquire(Claim claim, boolean queue) {
        askedToQueue = queue;
        return acquires.send(claim);
    }

    @Override
    public CompletionStage<List<Renewal>> renew(List<Claim> claims) {
        return renewals.send(claims);
    }

    @Override
    public CompletionStage<Void> release(Claim claim) {
        return releases.send(claim);
    }

    @Override
    public CompletionStage<Void> cancel(Claim claim) {
        return cancels.send(claim);
    }

    @Override
    public CompletionStage<LockState> inspect(String key) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Set<Ability> abilities() {
        return Set.of(Ability.MIN_HOLD);
    }

    @Override
    public void close() {
        closes.incrementAndGet();
        onClose.run();
    }

    static final class Operation<Q, A> {

        private final List<Map.Entry<Q, CompletableFuture<A>>> calls = new CopyOnWriteArrayList<>();
        private final Function<Q, A> success;
        private volatile BiConsumer<Q, CompletableFuture<A>> script;

        private Operation(Function<Q, A> success) {
            this.success = success;
            succeed();
        }

        void succeed() {
            answer(success);
        }

        /** What the function throws is thrown at the engine, not put in the stage. */
        void answer(Function<Q, A> answer) {
            script = (request, reply) -> reply.complete(answer.apply(request));
        }

        void fail(Throwable failure) {
            script = (request, reply) -> reply.completeExceptionally(failure);
        }

        void stall() {
            script = (request, reply) -> {};
        }

        /** Delivers success for a stalled call. */
        void succeedLate(int call) {
            answerLate(call, success.apply(calls.get(call).getKey()));
        }

        void answerLate(int call, A answer) {
            assertThat(calls.get(call).getValue().complete(answer))
                    .as("call was stalled")
                    .isTrue();
        }

        List<Q> sent() {
            return calls.stream().map(Map.Entry::getKey).toList();
        }

        private CompletionStage<A> send(Q request) {
            CompletableFuture<A> reply = new CompletableFuture<>();
            calls.add(Map.entry(request, reply));
            script.accept(request, reply);
            return reply;
        }
    }
}

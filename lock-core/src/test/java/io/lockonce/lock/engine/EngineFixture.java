package io.lockonce.lock.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.internal.ownership.HeldLocks;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;

/** An engine on a fake clock and a scripted store. By default a lease is 30 s, renewed at 10 s and trusted to 29 s. */
abstract class EngineFixture {

    static final LockRequest KEY = LockRequest.of("k");
    static final IOException OUTAGE = new IOException("connection reset");

    final FakeScheduler clock = new FakeScheduler();
    final ScriptedBackend store = new ScriptedBackend("main");
    LockEngine engine = builder().build();

    /** Completing this lets the work of every {@link #holder} end. */
    final CompletableFuture<String> finish = new CompletableFuture<>();

    private final List<Call<?>> calls = new ArrayList<>();

    @AfterEach
    void leavesTheThreadClean() {
        boolean interrupted = Thread.interrupted();
        boolean holds = HeldLocks.any();
        finish.complete("done");
        calls.forEach(Call::interrupt);
        assertThat(interrupted).as("interrupt flag").isFalse();
        assertThat(holds).as("holds a lock").isFalse();
    }

    LockEngine.Builder builder() {
        return LockEngine.builder(store).scheduler(clock);
    }

    void configure(int maxWaiters, boolean interruptOnLoss) {
        EngineSettings base = EngineSettings.DEFAULTS;
        engine = builder()
                .settings(new EngineSettings(
                        base.waitTime(), base.leaseTime(), maxWaiters, interruptOnLoss, base.shutdownGrace()))
                .build();
    }

    static LockRequest waiting(long millis) {
        return KEY.waitTime(Duration.ofMillis(millis));
    }

    <T> Call<T> call(Callable<T> work) {
        Call<T> call = new Call<>(work);
        calls.add(call);
        return call;
    }

    /** Takes the lock on another thread and gives it straight back. */
    Call<Long> contender(LockRequest request) {
        return call(() -> engine.execute(request, LockHandle::fencingToken));
    }

    /** Takes the lock on another thread, whose work ignores interrupts. */
    Call<String> holder(LockRequest request) {
        return call(() -> engine.execute(request, lock -> finish.join()));
    }

    /** Runs work under the default key on this thread, and returns what the call threw. */
    Throwable failureOf(Work work) {
        return catchThrowable(() -> engine.execute(KEY, lock -> {
            work.run(lock);
            return null;
        }));
    }

    /** As {@link #failureOf}, for work that returns although its lock is lost. */
    void losing(Work work) {
        assertThat(failureOf(work)).isInstanceOf(LockLostException.class);
    }

    static boolean isInterrupted() {
        return Thread.currentThread().isInterrupted();
    }

    interface Work {
        void run(LockHandle lock) throws Exception;
    }
}

package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.IdempotentWork;
import io.lockonce.idempotent.internal.http.HttpResults;
import io.lockonce.idempotent.internal.lease.LeasedCall;
import io.lockonce.idempotent.internal.store.CallerWait;
import io.lockonce.idempotent.internal.transaction.CallTransaction;
import io.lockonce.internal.Daemons;
import io.lockonce.support.advice.AsyncTypes;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One call of an asynchronous method, under a lease. Run it once, with {@link #runHere} or {@link #runOn}. Both return
 * a future that completes, never exceptionally, once the record is completed or released.
 */
public final class AsyncCall {

    /** Never shut down, since work can outlive the application's context. Its threads end when idle. */
    private static final Executor RECORDING = Daemons.pool("lockonce-idempotent-record", 16);

    /** Runs callers' code, which may well block until another call has been recorded. */
    private static final Executor CALLBACKS =
            Executors.newCachedThreadPool(Daemons.named("lockonce-idempotent-result"));

    private final PreparedCall call;
    private final LeaseRecorder recorder;
    private final DuplicateWaiter duplicateWaiter;
    private final Duration wait;
    private final long deadline;
    private final Function<Attempt.Taken, CallResult> replay;
    private final CompletableFuture<CallResult> worked = new CompletableFuture<>();
    private final CompletableFuture<CallResult> ended = new CompletableFuture<>();

    /** Fails work that was cancelled part of the way, so that nobody knows what it has done. */
    public static final class Aborted extends RuntimeException {

        private static final long serialVersionUID = 1;

        /** Creates the signal. The caller gets its cause. */
        public Aborted(Throwable cause) {
            super(null, cause, false, false);
        }
    }

    AsyncCall(
            Function<CallTransaction.Body, PreparedCall> call,
            LeaseRecorder recorder,
            DuplicateWaiter duplicateWaiter,
            Duration wait,
            BiFunction<PreparedCall, Attempt.Taken, CallResult> replay) {
        // The recorder runs this work only after the real work has ended, so it never waits.
        this.call = call.apply(this::value);
        this.recorder = recorder;
        this.duplicateWaiter = duplicateWaiter;
        this.wait = wait;
        deadline = System.nanoTime() + wait.toNanos();
        this.replay = taken -> replay.apply(this.call, taken);
    }

    /** Returns the record's id, which this call shares with its duplicates. */
    public String id() {
        return call.claim().id();
    }

    /** Throws if the enclosing call, which has the same {@link #id}, is waiting for this one. */
    public void requireOutside(AsyncCall enclosing) {
        if (!enclosing.worked.isDone()) {
            throw DuplicateWaiter.insideItself(call);
        }
    }

    /** Claims the key, waiting if need be, and starts the work, all on this thread. */
    public CompletableFuture<CallResult> runHere(IdempotentWork<CompletionStage<?>, Throwable> work) {
        Attempt attempt = duplicateWaiter.await(
                call,
                (same, contended) -> {
                    Attempt tried = claim();
                    if (tried instanceof Attempt.Claimed claimed) {
                        start(work, claimed.running(), RECORDING, CALLBACKS);
                    }
                    return tried;
                },
                wait);
        if (attempt instanceof Attempt.Taken taken) {
            ended.complete(callResult(() -> replay.apply(taken)));
        }
        return ended;
    }

    /**
     * Does the same on an executor that may block, and holds no thread while it waits.
     *
     * @param stop ends the call with its value, unless the work has begun
     */
    public CompletableFuture<CallResult> runOn(
            Executor given,
            CompletableFuture<RuntimeException> stop,
            IdempotentWork<CompletionStage<?>, Throwable> work) {
        // A rejected task would leave a lease renewed for ever, or the queue of duplicates stuck.
        Executor executor = task -> {
            try {
                given.execute(task);
            } catch (RejectedExecutionException full) {
                RECORDING.execute(task);
            }
        };
        Consumer<Attempt> onDecided = attempt -> {
            if (!(attempt instanceof Attempt.Claimed claimed)) {
                ended.complete(callResult(() -> replay.apply((Attempt.Taken) attempt)));
            } else if (stop.isDone()) {
                claimed.running().failed(true);
                ended.complete(CallResult.stoppedBy(stop.join()));
            } else {
                start(work, claimed.running(), executor, Runnable::run);
            }
        };
        duplicateWaiter.awaitOn(
                executor,
                call,
                this::claim,
                wait,
                stop,
                onDecided,
                thrown -> ended.complete(CallResult.stoppedBy(thrown)));
        return ended;
    }

    private Attempt claim() {
        return DuplicateRejection.unlessRunning(call, recorder, CallerWait.until(deadline, () -> recorder.claim(call)));
    }

    private void start(
            IdempotentWork<CompletionStage<?>, Throwable> work,
            LeasedCall running,
            Executor recording,
            Executor callbacks) {
        worked.thenApplyAsync(how -> callResult(() -> settle(how, running)), recording)
                .thenAcceptAsync(ended::complete, callbacks);
        try {
            work.run().whenComplete((result, thrown) -> worked.complete(new CallResult(result, thrown)));
        } catch (Throwable thrown) {
            worked.complete(new CallResult(null, thrown));
        }
    }

    private CallResult settle(CallResult how, LeasedCall running) {
        if (how.thrown() instanceof Aborted cut) {
            // Treated like a crash, since cancelled work may still be running.
            running.abandon();
            return new CallResult(null, cut.getCause(), OutcomeTag.UNKNOWN);
        }
        return recorder.settle(call, running);
    }

    private @Nullable Object value() throws Throwable {
        Object value = worked.join().get();
        if (AsyncTypes.isAsyncValue(HttpResults.unwrap(value))) {
            throw new IllegalStateException(
                    call.request() + " completed with another future or publisher, whose work it"
                            + " cannot cover. Chain that into the one that the method returns.");
        }
        return value;
    }

    private static CallResult callResult(Supplier<CallResult> step) {
        try {
            return step.get();
        } catch (RuntimeException | Error e) {
            return CallResult.stoppedBy(e);
        }
    }
}

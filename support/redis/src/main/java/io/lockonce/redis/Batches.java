package io.lockonce.redis;

import io.lockonce.internal.Stages;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Gathers calls while several batches are on their way to a server, and otherwise sends each at once. So a lone caller
 * never waits, and a crowd shares its round trips.
 */
final class Batches<C> {

    /** Fewer would make larger batches, but have callers wait for more of a slow network's round trip. */
    private static final int MAX_IN_FLIGHT = 8;

    /** So many calls are sent all the same. On a slow network, most of a crowd would otherwise wait two round trips. */
    private static final int FULL_BATCH = 16;

    private final Function<List<C>, List<CompletableFuture<List<Object>>>> write;

    // Guarded by this.
    private final Deque<Batch<C>> inFlight = new ArrayDeque<>();
    private @Nullable Batch<C> next;
    private boolean watching;

    /**
     * {@code write} returns the server's replies, in order. Those that are late fail with a {@link
     * TimeoutException}.
     */
    Batches(Function<List<C>, List<CompletableFuture<List<Object>>>> write) {
        this.write = write;
    }

    void add(C call) {
        Batch<C> due;
        synchronized (this) {
            if (next == null) {
                next = new Batch<>();
            }
            next.calls.add(call);
            due = takeNext();
        }
        flush(due);
    }

    private @Nullable Batch<C> takeNext() {
        Batch<C> due = next;
        if (due == null || (inFlight.size() >= MAX_IN_FLIGHT && due.calls.size() < FULL_BATCH)) {
            return null;
        }
        next = null;
        due.since = System.nanoTime();
        inFlight.add(due);
        if (!watching) {
            watching = true;
            Stages.after(ScriptRunner.TIMEOUT).thenRun(this::failOverdue);
        }
        return due;
    }

    private void flush(@Nullable Batch<C> batch) {
        if (batch != null) {
            List<CompletableFuture<List<Object>>> replies = write.apply(batch.calls);
            batch.replies = replies;
            replies.get(replies.size() - 1).whenComplete((reply, failure) -> answered(batch));
        }
    }

    private void answered(Batch<C> batch) {
        Batch<C> due;
        synchronized (this) {
            inFlight.remove(batch);
            due = takeNext();
        }
        flush(due);
    }

    /** One timer follows the oldest batch. One for each would wake the timer's thread as often. */
    private void failOverdue() {
        Batch<C> oldest;
        synchronized (this) {
            oldest = inFlight.peek();
            watching = oldest != null;
        }
        if (oldest == null) {
            return;
        }
        Duration left = ScriptRunner.TIMEOUT.minusNanos(System.nanoTime() - oldest.since);
        if (left.isNegative()) {
            oldest.replies.forEach(reply -> reply.completeExceptionally(Stages.noAnswer(ScriptRunner.TIMEOUT)));
        }
        Stages.after(left.isNegative() ? Duration.ofMillis(1) : left).thenRun(this::failOverdue);
    }

    private static final class Batch<C> {

        final List<C> calls = new ArrayList<>();
        volatile long since;
        volatile List<CompletableFuture<List<Object>>> replies = List.of();
    }
}

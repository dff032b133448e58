package io.lockonce.idempotent;

import io.lockonce.idempotent.thread.ReplayListener;
import org.jspecify.annotations.Nullable;

/**
 * Tells the caller of an idempotent method, or of the template, whether it got a replay.
 *
 * <pre>{@code
 * TrackedCall<Payment> call = TrackedCall.of(() -> payments.pay(order));
 * if (!call.isReplay()) {
 *     receipts.send(call.result());
 * }
 * }</pre>
 *
 * <p>Idempotent calls inside that call do not count. If the code makes several calls, or a {@code Mono} is subscribed
 * to several times, the answer is for the one that ended last.
 *
 * @param <T> the result
 */
public final class TrackedCall<T extends @Nullable Object> {

    private final T result;
    private final ReplayListener listener;

    private TrackedCall(T result, ReplayListener listener) {
        this.result = result;
        this.listener = listener;
    }

    /**
     * Runs code that makes an idempotent call on this thread.
     *
     * @throws E whatever the code throws, unwrapped
     */
    public static <T extends @Nullable Object, E extends Throwable> TrackedCall<T> of(IdempotentWork<T, E> call)
            throws E {
        ReplayListener listener = new ReplayListener();
        ReplayListener outer = ReplayListener.replace(listener);
        try {
            return new TrackedCall<>(call.run(), listener);
        } finally {
            ReplayListener.replace(outer);
        }
    }

    /** Returns what the code returned. */
    public T result() {
        return result;
    }

    /**
     * Tells whether the work did not run: the result is an earlier call's, or a transition or a versioned change was
     * skipped. For a future or a {@code Mono}, ask once it has its value.
     *
     * @throws IllegalStateException if no idempotent call has returned: it failed, is not complete yet, or was made on
     *     another thread, as with {@code @Async}
     */
    public boolean isReplay() {
        Boolean replayed = listener.replayed();
        if (replayed == null) {
            throw new IllegalStateException("No idempotent call has returned a result to this TrackedCall."
                    + " Make the call on the thread that runs TrackedCall.of,"
                    + " and ask only after its future or Mono has completed.");
        }
        return replayed;
    }
}

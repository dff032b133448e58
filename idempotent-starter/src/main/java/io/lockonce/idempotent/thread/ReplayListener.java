package io.lockonce.idempotent.thread;

import org.jspecify.annotations.Nullable;

/**
 * Hears whether a call was a replay. A call takes the listener off the thread until it returns, so that the calls
 * inside it find none.
 */
public final class ReplayListener {

    private static final ThreadLocal<@Nullable ReplayListener> CURRENT = new ThreadLocal<>();

    private volatile @Nullable Boolean replayed;

    /** Sets this thread's listener, and returns the one before, which the caller must put back. */
    public static @Nullable ReplayListener replace(@Nullable ReplayListener listener) {
        ReplayListener before = CURRENT.get();
        if (listener == null) {
            CURRENT.remove();
        } else {
            CURRENT.set(listener);
        }
        return before;
    }

    /** Tells the listener, if there is one, how a call has ended. Null stands for a failure. */
    public static void tell(@Nullable ReplayListener listener, @Nullable Boolean replayed) {
        if (listener != null) {
            listener.replayed = replayed;
        }
    }

    /** Returns null unless the last call has returned a result. */
    public @Nullable Boolean replayed() {
        return replayed;
    }
}

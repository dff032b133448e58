package io.lockonce.idempotent.thread;

import java.util.function.Supplier;

/** The innermost idempotent call of each thread. */
public final class CurrentCall {

    private static final ThreadLocal<Supplier<?>> CURRENT = new ThreadLocal<>();

    private CurrentCall() {}

    /** Returns its {@code IdempotentCall}, a type that this package cannot name without a cycle. */
    public static Object get() {
        Supplier<?> call = CURRENT.get();
        if (call == null) {
            throw new IllegalStateException("This thread is in no idempotent call. Use steps inside a blocking"
                    + " @Idempotent method or IdempotencyTemplate.execute, on its own thread.");
        }
        return call.get();
    }

    /** Runs the work as a part of the call, which is asked for only if the work wants it. */
    public static <T> T within(Supplier<?> call, Supplier<T> work) {
        Supplier<?> outer = CURRENT.get();
        CURRENT.set(call);
        try {
            return work.get();
        } finally {
            if (outer == null) {
                CURRENT.remove();
            } else {
                CURRENT.set(outer);
            }
        }
    }
}

package io.lockonce.idempotent.internal.result;

import org.jspecify.annotations.Nullable;

/** How one call's result is stored for its duplicates, and given to them. */
public interface ResultFormat {

    /** Returns what to store, or throws if the result cannot be replayed. */
    StoredResult write(@Nullable Object result) throws Exception;

    /** Returns the result for a duplicate, or throws if it cannot be read back. */
    @Nullable
    Object read(StoredResult stored) throws Exception;

    /** Returns the same format, which also tells the listener once it has given a duplicate its result. */
    default ResultFormat whenReplayed(Runnable listener) {
        ResultFormat plain = this;
        return new ResultFormat() {
            @Override
            public StoredResult write(@Nullable Object result) throws Exception {
                return plain.write(result);
            }

            @Override
            public @Nullable Object read(StoredResult stored) throws Exception {
                Object result = plain.read(stored);
                listener.run();
                return result;
            }
        };
    }
}

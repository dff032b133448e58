package io.lockonce.lock.spi;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A store's answer to {@link LockBackend#acquire}. */
public sealed interface AcquireOutcome {

    /**
     * The claim holds the lock.
     *
     * @param token positive, below 2<sup>53</sup>, and higher than that of every holder which had to leave before
     *     this one could enter, unless both share the key
     * @param validity how long nobody else can be granted the lock, counted from when {@code acquire} was called
     */
    record Granted(long token, Duration validity) implements AcquireOutcome {}

    /**
     * Another claim holds the lock, or is ahead in the queue.
     *
     * @param holder an owner that holds the lock or is about to, for the message of a timeout; null if unknown
     */
    record Taken(@Nullable String holder) implements AcquireOutcome {

        /** For a store that does not say who holds the lock. */
        public Taken() {
            this(null);
        }
    }
}

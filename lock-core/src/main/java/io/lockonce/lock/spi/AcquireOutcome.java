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
     * @param turnsAhead about how many times the lock must change hands before the claim is first in the queue; 0 if
     *     unknown. It is only a hint, by which a claim that is far back asks less often.
     */
    record Taken(@Nullable String holder, int turnsAhead) implements AcquireOutcome {

        /** For a store that does not say how long its queue is. */
        public Taken(@Nullable String holder) {
            this(holder, 0);
        }

        /** For a store that does not say who holds the lock. */
        public Taken() {
            this(null);
        }
    }
}

package io.lockonce.support.messaging;

import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The progress of an early event, for brokers that cannot delay a message. Where a copy is sent to the back of the
 * queue, this travels in its headers.
 *
 * @param count how often the event has been sent back
 * @param sentAt when that last happened, in milliseconds since 1970
 */
public record EarlyRetry(long count, long sentAt) {

    private static final String COUNT = "lockonceEarlyCount";
    private static final String SENT_AT = "lockonceEarlySentAt";
    private static final long STEP_MILLIS = 100;
    private static final long MAX_MILLIS = 1_000;

    /** Reads a message's headers, which on its first delivery say nothing of this. */
    public static EarlyRetry from(Function<String, @Nullable Object> headers) {
        return new EarlyRetry(numberOf(headers.apply(COUNT)), numberOf(headers.apply(SENT_AT)));
    }

    private static long numberOf(@Nullable Object header) {
        return header instanceof Number number ? number.longValue() : 0;
    }

    /** Tells whether this delivery has been the last of so many attempts. */
    public boolean isLastOf(int attempts) {
        return count + 1 >= attempts;
    }

    /**
     * Returns how long to pause before the event is sent back. Its time in the queue counts, so that many early events
     * share one pause, and a busy queue has none.
     */
    public long pauseMillis() {
        long interval = Math.min(count * STEP_MILLIS, MAX_MILLIS);
        return Math.min(interval, sentAt + interval - System.currentTimeMillis());
    }

    /** Returns the progress after a try that has ended now. */
    public EarlyRetry next() {
        return new EarlyRetry(count + 1, System.currentTimeMillis());
    }

    /** Returns the headers for a copy that is sent now. */
    public Map<String, Long> nextHeaders() {
        EarlyRetry next = next();
        return Map.of(COUNT, next.count, SENT_AT, next.sentAt);
    }
}

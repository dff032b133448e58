package io.lockonce.support;

import org.springframework.core.Ordered;

/**
 * Where Lockonce's advice runs; a lower number is further out. With Spring's defaults a call passes through
 * {@code @Async}, method security, retry and fallback, the lock, idempotency and the transaction, in that order.
 */
public final class AdviceOrder {

    /** The order of {@code @DistributedLock}. */
    public static final int LOCK = Ordered.LOWEST_PRECEDENCE - 2000;

    /** The order of the idempotency annotations. */
    public static final int IDEMPOTENCY = Ordered.LOWEST_PRECEDENCE - 1000;

    private AdviceOrder() {}

    /**
     * Every advisor of both starters, outermost first. This is not API: any release may change it.
     *
     * <p>Some places cannot be reached by a number. So an {@code AdviceChain} editor changes each finished proxy:
     *
     * <ul>
     *   <li>{@code RetryAdvice} moves the lock and idempotency inside any retry and fallback advice.
     *   <li>The idempotency starter puts the transaction inside {@link #IDEMPOTENCY}. It also adds advice directly
     *       around {@code @Async}, transaction and data source routing advice, and wraps that of caching.
     * </ul>
     */
    public enum Position {
        /** Notes a handler's HTTP request, before any other advice can continue the call on another thread. */
        REQUEST(Ordered.HIGHEST_PRECEDENCE),
        /** Restarts the call for each subscription. It is just outside Spring Security, whose first order is 100. */
        RESUBSCRIPTION(99),
        /** Skips a job on all but the leader, before any lock or record is touched. */
        LEADER(AdviceOrder.LOCK - 3),
        /** Decides what happens to a message. It sees the outcome of all the advice below, and of retries. */
        LISTENER(AdviceOrder.LOCK - 2),
        /** Keeps a job's lock between retries. It is inserted just outside the retry advice, whatever its number. */
        RETRIED_JOB(AdviceOrder.LOCK),
        /** Records what the calling thread knows, before the lock can continue the call on another thread. */
        CALLING_THREAD(AdviceOrder.LOCK - 1),
        /** Takes the lock. */
        LOCK(AdviceOrder.LOCK),
        /** Runs the call once, or replays it. */
        IDEMPOTENCY(AdviceOrder.IDEMPOTENCY),
        /**
         * Checks the lock before a reactive commit. It has the same number as Spring's transaction advice, and runs
         * inside it because it is registered later.
         */
        REACTIVE_COMMIT(Ordered.LOWEST_PRECEDENCE),
        /** Sees what an idempotent method itself returns or throws. It is moved inside all other advice. */
        METHOD_RESULT(Ordered.LOWEST_PRECEDENCE);

        private final int order;

        Position(int order) {
            this.order = order;
        }

        /** Returns the number that Spring sorts by. */
        public int order() {
            return order;
        }
    }
}

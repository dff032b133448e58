package io.lockonce.support;

import org.springframework.core.Ordered;

/**
 * Where Lockonce's advice runs; a lower number is further out. With Spring's defaults a call passes through
 * {@code @Async}, method security, the lock, idempotency and the transaction, in that order.
 */
public final class AdviceOrder {

    /** The order of {@code @DistributedLock}. */
    public static final int LOCK = Ordered.LOWEST_PRECEDENCE - 2000;

    /** The order of the idempotency annotations. */
    public static final int IDEMPOTENCY = Ordered.LOWEST_PRECEDENCE - 1000;

    private AdviceOrder() {}
}

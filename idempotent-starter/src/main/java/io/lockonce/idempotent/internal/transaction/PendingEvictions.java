package io.lockonce.idempotent.internal.transaction;

import io.lockonce.support.transaction.TrackedTransaction;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.transaction.support.TransactionSynchronization;

/**
 * The cache evictions that wait for the end of one transaction. They share a callback, because Spring copies and sorts
 * all callbacks at each flush, savepoint and suspension.
 */
final class PendingEvictions implements TransactionSynchronization {

    private static final Logger log = LoggerFactory.getLogger(PendingEvictions.class);

    private final List<Eviction> evictions = new ArrayList<>();

    private record Eviction(boolean afterCommitToo, Runnable action) {}

    private PendingEvictions() {}

    static PendingEvictions of(TrackedTransaction transaction) {
        return transaction.synchronization(PendingEvictions.class, PendingEvictions::new);
    }

    void add(boolean afterCommitToo, Runnable eviction) {
        evictions.add(new Eviction(afterCommitToo, eviction));
    }

    /** Before a lock is released, and before listeners read. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public void afterCompletion(int status) {
        for (Eviction eviction : List.copyOf(evictions)) {
            try {
                if (eviction.afterCommitToo || status != STATUS_COMMITTED) {
                    eviction.action.run();
                }
            } catch (RuntimeException e) {
                log.error("A cache entry could not be evicted after the transaction, and may be out of date", e);
            }
        }
    }
}

package io.lockonce.lock.spring.internal.transaction;

import io.lockonce.lock.spi.TransactionHook.EndedHold;
import io.lockonce.support.transaction.TrackedTransaction;
import java.util.ArrayList;
import java.util.List;
import org.springframework.transaction.support.TransactionSynchronization;

/**
 * Checks before the commit that a transaction still has the locks that it took over. They share a callback, because
 * Spring copies and sorts all callbacks at each flush, savepoint and suspension.
 */
final class HoldsCheck implements TransactionSynchronization {

    private final List<EndedHold> holds = new ArrayList<>();
    private boolean checked;

    private HoldsCheck() {}

    static void add(TrackedTransaction transaction, EndedHold hold) {
        HoldsCheck check = transaction.attachment(HoldsCheck.class);
        // A later callback of the same commit can take a lock too.
        if (check == null || check.checked) {
            check = new HoldsCheck();
            transaction.attach(check);
            transaction.register(check);
        }
        check.holds.add(hold);
    }

    @Override
    public void beforeCommit(boolean readOnly) {
        checked = true;
        holds.forEach(EndedHold::checkHeld);
    }
}

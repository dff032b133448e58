package io.lockonce.idempotent.internal.lease;

import io.lockonce.idempotent.IdempotencyException;
import io.lockonce.idempotent.IdempotencyException.Reason;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.KeyState;
import io.lockonce.idempotent.internal.store.StoredRecord;
import io.lockonce.support.transaction.TrackedTransaction;
import io.lockonce.support.transaction.TransactionTracker;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;

/** The calls that have succeeded under a lease in one transaction, and count only if it commits. */
public final class PendingCompletions implements TransactionSynchronization {

    private final Map<String, LeasedCall> calls = new LinkedHashMap<>();
    private final IdentityHashMap<Object, Progress> savepoints = new IdentityHashMap<>();
    private @Nullable IdempotencyRequest failed;

    private record Progress(int calls, @Nullable IdempotencyRequest failed) {}

    private PendingCompletions() {}

    /** Hands a call that has returned to the open transaction, or returns false if there is none. */
    public static boolean defer(LeasedCall call) {
        TrackedTransaction transaction = TransactionTracker.current();
        if (transaction != null) {
            of(transaction).calls.put(call.id(), call);
        }
        return transaction != null;
    }

    /** Keeps any open transaction from committing what a failed call wrote in it, which a retry would write again. */
    public static void forbidCommit(IdempotencyRequest failed) {
        TrackedTransaction transaction = TransactionTracker.current();
        if (transaction != null) {
            of(transaction).failed = failed;
        }
    }

    /** Returns the record of a call made earlier in this transaction. Its duplicate must not wait for the commit. */
    public static @Nullable StoredRecord find(String id) {
        TrackedTransaction transaction = TransactionTracker.innermost();
        PendingCompletions pending = transaction == null || transaction.isRolledBack()
                ? null
                : transaction.attachment(PendingCompletions.class);
        LeasedCall call = pending == null ? null : pending.calls.get(id);
        return call == null ? null : call.record(KeyState.COMPLETED);
    }

    private static PendingCompletions of(TrackedTransaction transaction) {
        return transaction.synchronization(PendingCompletions.class, PendingCompletions::new);
    }

    /** Runs first, so that an after-commit listener which repeats a call finds it completed. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public void savepoint(Object savepoint) {
        savepoints.put(savepoint, new Progress(calls.size(), failed));
    }

    @Override
    public void savepointRollback(Object savepoint) {
        // A savepoint that is unknown here is older than every call.
        Progress then = savepoints.getOrDefault(savepoint, new Progress(0, null));
        failed = then.failed();
        for (LeasedCall undone : calls.values().stream().skip(then.calls()).toList()) {
            calls.remove(undone.id());
            undone.failed(false);
        }
    }

    @Override
    public void beforeCommit(boolean readOnly) {
        if (failed != null) {
            // Not a TransactionException: Spring would then skip the rollback, and its clean-up would commit.
            throw new IdempotencyException(
                    Reason.ROLLED_BACK, "The transaction was rolled back, because " + failed + " failed in it.", null);
        }
        for (LeasedCall call : calls.values()) {
            if (!call.isHeld()) {
                throw call.lost();
            }
        }
    }

    @Override
    public void afterCompletion(int status) {
        for (LeasedCall call : calls.values()) {
            switch (status) {
                case STATUS_COMMITTED -> call.committed();
                case STATUS_ROLLED_BACK -> call.failed(false);
                default -> call.abandon();
            }
        }
        calls.clear();
    }
}

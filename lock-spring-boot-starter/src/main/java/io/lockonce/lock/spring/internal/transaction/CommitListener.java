package io.lockonce.lock.spring.internal.transaction;

import io.lockonce.lock.internal.ownership.HeldLocks;
import io.lockonce.lock.spring.internal.advice.LockedCall;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;

/** Checks before each commit that the thread still holds its locks, including those taken before the transaction. */
final class CommitListener implements TransactionExecutionListener {

    @Override
    public void beforeCommit(TransactionExecution transaction) {
        HeldLocks.beforeCommit(transaction);
    }

    @Override
    public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
        if (failure == null && transaction.isNewTransaction()) {
            LockedCall.committed(transaction.getTransactionName());
        }
        HeldLocks.afterCompletion(transaction);
    }

    @Override
    public void afterRollback(TransactionExecution transaction, @Nullable Throwable failure) {
        if (transaction.isNewTransaction()) {
            LockedCall.rolledBack(transaction.getTransactionName());
        }
        HeldLocks.afterCompletion(transaction);
    }
}

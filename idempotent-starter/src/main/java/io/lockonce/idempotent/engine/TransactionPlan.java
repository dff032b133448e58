package io.lockonce.idempotent.engine;

import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.idempotent.store.OpenTransaction;
import io.lockonce.idempotent.store.TransactionMark;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.CannotCreateTransactionException;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.interceptor.DefaultTransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * The transaction to run a call in. Lockonce begins it, so that the record can be a part of it; the method's own
 * transaction advice then joins.
 *
 * @param declared whether the definition is the method's own, with its rules on which exceptions roll back
 */
public record TransactionPlan(PlatformTransactionManager manager, TransactionAttribute definition, boolean declared) {

    private static final TransactionMark IMPLIED = new TransactionMark();

    /** Tells whether the thread's transaction is one that Lockonce opened for work that declares none. */
    public static boolean isImplied() {
        return IMPLIED.isSet();
    }

    /** Returns the plan for work that declares no transaction: the caller's, or a new one at READ COMMITTED. */
    static TransactionPlan standard(PlatformTransactionManager manager, @Nullable String name) {
        DefaultTransactionAttribute definition = new DefaultTransactionAttribute();
        definition.setIsolationLevel(TransactionDefinition.ISOLATION_READ_COMMITTED);
        if (name != null) {
            definition.setName(name);
        }
        return new TransactionPlan(manager, definition, false);
    }

    /** Returns the same plan, in which any exception rolls back. */
    TransactionPlan strict() {
        return new TransactionPlan(
                manager,
                new DefaultTransactionAttribute(definition) {
                    private static final long serialVersionUID = 1;

                    @Override
                    public boolean rollbackOn(Throwable thrown) {
                        return true;
                    }
                },
                declared);
    }

    /**
     * Begins or joins the transaction.
     *
     * @throws IdempotencyStoreException if there is no connection to be had
     */
    Transaction begin() {
        boolean surrounded = OpenTransaction.exists();
        DefaultTransactionDefinition now = new DefaultTransactionDefinition(definition);
        if (!surrounded && TransactionSynchronizationManager.isActualTransactionActive()) {
            // As in a @TransactionalEventListener: the one to join has completed, and would commit nothing more.
            now.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
        }
        TransactionStatus status;
        try {
            status = manager.getTransaction(now);
        } catch (CannotCreateTransactionException e) {
            throw new IdempotencyStoreException("No transaction could be begun for the call: " + e.getMessage(), e);
        }
        if (surrounded && !declared && status.isNewTransaction()) {
            manager.rollback(status);
            throw new IllegalStateException("The caller's transaction belongs to another manager than the one that"
                    + " Lockonce would use, so the two would not commit together. Name the manager in a"
                    + " @Transactional on the idempotent method.");
        }
        if (!declared && status.isNewTransaction()) {
            IMPLIED.set();
        }
        return new Transaction(this, status);
    }
}

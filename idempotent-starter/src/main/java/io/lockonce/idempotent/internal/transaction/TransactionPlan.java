package io.lockonce.idempotent.internal.transaction;

import io.lockonce.idempotent.IdempotencyStoreException;
import io.lockonce.support.orm.OrmSessions;
import io.lockonce.support.transaction.EndedTransaction;
import io.lockonce.support.transaction.TrackedTransaction;
import io.lockonce.support.transaction.TransactionTracker;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.CannotCreateTransactionException;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * The transaction to run a call in. Lockonce begins it, so that the record can be a part of it; the method's own
 * transaction advice then joins.
 *
 * @param database where the transaction is
 * @param implied null if the definition is the method's own
 */
public record TransactionPlan(
        ManagedDatabase database,
        TransactionDefinition definition,
        Predicate<Throwable> commitsDespite,
        @Nullable IsolationRequests implied) {

    private static final Set<Integer> NEEDING_ONE = Set.of(
            TransactionDefinition.PROPAGATION_REQUIRED,
            TransactionDefinition.PROPAGATION_REQUIRES_NEW,
            TransactionDefinition.PROPAGATION_NESTED,
            TransactionDefinition.PROPAGATION_MANDATORY);

    /** Returns the same plan, in which any exception rolls back. */
    public TransactionPlan strict() {
        return new TransactionPlan(database, definition, thrown -> false, implied);
    }

    /**
     * Begins or joins the transaction.
     *
     * @throws IdempotencyStoreException if there is no connection to be had
     */
    public CallTransaction begin() {
        TrackedTransaction enclosing = TransactionTracker.innermost();
        // Spring cannot join a transaction of dynamic-datasource. It begins one on the same connection.
        enclosing = enclosing != null && enclosing.equals(TransactionTracker.dynamic()) ? null : enclosing;
        boolean joinable = enclosing != null && enclosing.isOpen();
        ImpliedTransaction outer = joinable ? ImpliedTransaction.current() : null;
        boolean rerouted = outer != null && outer.isRerouted();
        DefaultTransactionDefinition now = new DefaultTransactionDefinition(definition);
        Runnable cleanUp = () -> {};
        if (implied != null && (!joinable || rerouted)) {
            ConnectionPool pool = database.pool();
            if (pool.impliedIsolation() != pool.defaultIsolation()) {
                now.setIsolationLevel(pool.impliedIsolation());
            }
            cleanUp = holdsConnection() ? cleanUp : pool.reserve();
        }
        boolean afterEnd =
                !joinable && (enclosing != null || TransactionSynchronizationManager.isActualTransactionActive());
        if ((afterEnd || rerouted) && NEEDING_ONE.contains(now.getPropagationBehavior())) {
            // As in a @TransactionalEventListener: the enclosing transaction has ended, so joining it would lose
            // writes.
            now.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
            cleanUp = Objects.requireNonNullElse(afterEnd ? borrowConnection(now) : null, cleanUp);
        }
        CallTransaction transaction =
                new CallTransaction(database.manager(), statusOf(now, cleanUp), commitsDespite, cleanUp);
        if (transaction.isNew()) {
            follow(transaction, joinable && !rerouted);
        }
        return transaction;
    }

    private void follow(CallTransaction transaction, boolean insideAnother) {
        try {
            if (implied != null && insideAnother) {
                throw new IllegalStateException("The caller's transaction belongs to another manager than the one that"
                        + " Lockonce would use, so the two would not commit together. Name the manager in a"
                        + " @Transactional on the idempotent method.");
            }
            TrackedTransaction tracked = TransactionTracker.current();
            if (tracked != null) {
                tracked.attach(transaction);
                DataSourceRouter router = database.router();
                if (implied != null) {
                    ImpliedTransaction.attachTo(tracked, database, implied);
                } else if (router != null) {
                    tracked.attach(new DeclaredRoute(router));
                }
            }
        } catch (RuntimeException | Error e) {
            transaction.rollBack(e);
            throw e;
        }
    }

    /** A thread that holds a connection must not wait in {@link ConnectionPool#reserve}, or threads could deadlock. */
    private boolean holdsConnection() {
        return TransactionTracker.holdsConnection()
                || TransactionSynchronizationManager.isActualTransactionActive()
                || TransactionSynchronizationManager.hasResource(database.source())
                || OrmSessions.holdConnection();
    }

    private @Nullable Runnable borrowConnection(DefaultTransactionDefinition now) {
        if (!database.hasSource() || !database.isBoundToTarget()) {
            return null;
        }
        if (now.getIsolationLevel() == TransactionDefinition.ISOLATION_DEFAULT
                && TransactionSynchronizationManager.getCurrentTransactionIsolationLevel() != null) {
            now.setIsolationLevel(database.pool().defaultIsolation());
        }
        return EndedTransaction.lendTo(database.manager(), database.source());
    }

    private TransactionStatus statusOf(TransactionDefinition now, Runnable cleanUp) {
        try {
            return database.manager().getTransaction(now);
        } catch (RuntimeException | Error e) {
            cleanUp.run();
            if (e instanceof CannotCreateTransactionException) {
                throw new IdempotencyStoreException("No transaction could be begun for the call: " + e.getMessage(), e);
            }
            throw e;
        }
    }
}

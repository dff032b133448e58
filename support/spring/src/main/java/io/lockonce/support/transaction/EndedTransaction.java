package io.lockonce.support.transaction;

import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.ResourceTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/**
 * Lets a transaction that begins in the callbacks of an ended one reuse its connection. Spring returns that connection
 * only after the callbacks, so threads that each asked for a second one could exhaust the pool and wait for ever.
 */
public final class EndedTransaction {

    private static final boolean JPA = ClassUtils.isPresent(
            "org.springframework.orm.jpa.EntityManagerHolder", EndedTransaction.class.getClassLoader());

    private EndedTransaction() {}

    /**
     * Binds the ended transaction's connection or session as an idle one, so that the manager begins its next
     * transaction on it.
     *
     * @return the action that restores the old bindings, or null if there is nothing to lend
     */
    public static @Nullable Runnable lendTo(PlatformTransactionManager manager, DataSource source) {
        TrackedTransaction ended = TransactionTracker.innermost();
        // A read-only session would silently ignore changes.
        if (ended == null
                || ended.isOpen()
                || ended.isReadOnly()
                || !manager.equals(ended.manager())
                || !(manager instanceof ResourceTransactionManager bound)) {
            return null;
        }
        Object key = bound.getResourceFactory();
        Object holder = TransactionSynchronizationManager.getResource(key);
        Object idle = holder instanceof ConnectionHolder jdbc
                ? new ConnectionHolder(jdbc.getConnection())
                : JPA ? Jpa.idle(holder, ended.isRolledBack()) : null;
        if (holder == null || idle == null) {
            return null;
        }
        TransactionSynchronizationManager.unbindResource(key);
        Object sessionsConnection = TransactionSynchronizationManager.unbindResourceIfPossible(source);
        TransactionSynchronizationManager.bindResource(key, idle);
        boolean wasActive = TransactionSynchronizationManager.isActualTransactionActive();
        Integer isolation = TransactionSynchronizationManager.getCurrentTransactionIsolationLevel();
        return () -> {
            TransactionSynchronizationManager.unbindResourceIfPossible(key);
            TransactionSynchronizationManager.bindResource(key, holder);
            if (sessionsConnection != null) {
                TransactionSynchronizationManager.bindResource(source, sessionsConnection);
            }
            TransactionSynchronizationManager.setActualTransactionActive(wasActive);
            TransactionSynchronizationManager.setCurrentTransactionIsolationLevel(isolation);
        };
    }

    /** Loaded only where Spring ORM is present. */
    private static final class Jpa {

        static @Nullable Object idle(@Nullable Object holder, boolean rolledBack) {
            if (!(holder instanceof EntityManagerHolder session)) {
                return null;
            }
            if (rolledBack) {
                // Otherwise the new transaction would write the changes that were rolled back.
                session.getEntityManager().clear();
            }
            return new EntityManagerHolder(session.getEntityManager());
        }
    }
}

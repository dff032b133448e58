package io.lockonce.support.orm;

import jakarta.persistence.EntityManagerFactory;
import java.util.Optional;
import org.hibernate.engine.spi.ActionQueue;
import org.hibernate.engine.spi.SessionImplementor;
import org.springframework.dao.support.DataAccessUtils;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Sends a Hibernate session's queued inserts without a flush, when a flush would do nothing else. */
final class QueuedInserts {

    private QueuedInserts() {}

    /** Returns false, having written nothing, if the manager's transaction needs a real flush. */
    static boolean sendInPlaceOfFlush(PlatformTransactionManager manager) {
        if (!(manager instanceof JpaTransactionManager jpa)) {
            return false;
        }
        EntityManagerFactory factory = jpa.getEntityManagerFactory();
        SessionImplementor session = Optional.ofNullable(factory)
                .map(TransactionSynchronizationManager::getResource)
                .flatMap(HibernateSession::of)
                .orElse(null);
        if (session == null || !session.isTransactionInProgress() || !DirtyCheck.findsOnlyInserts(session)) {
            return false;
        }
        try {
            send(session);
        } catch (RuntimeException e) {
            // As from a flush: Hibernate marks the transaction rollback-only, and Spring gives its own exception.
            throw DataAccessUtils.translateIfNecessary(
                    session.getExceptionConverter().convert(e), jpa.getJpaDialect());
        }
        // As after a flush: a subselect fetch repeats its owners' query, which may no longer find them.
        session.getPersistenceContextInternal().getBatchFetchQueue().clear();
        return true;
    }

    private static void send(SessionImplementor session) {
        ActionQueue queue = session.asEventSource().getActionQueue();
        if (queue.numberOfInsertions() == 0) {
            return;
        }
        queue.sortActions();
        session.getJdbcCoordinator().flushBeginning();
        // Keeps a query in an entity's callback from starting a flush of its own.
        session.getPersistenceContextInternal().setFlushing(true);
        try {
            queue.executeInserts();
        } finally {
            session.getPersistenceContextInternal().setFlushing(false);
            session.getJdbcCoordinator().flushEnding();
        }
    }
}

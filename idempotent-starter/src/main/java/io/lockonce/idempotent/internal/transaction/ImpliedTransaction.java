package io.lockonce.idempotent.internal.transaction;

import io.lockonce.support.transaction.TrackedTransaction;
import io.lockonce.support.transaction.TransactionTracker;
import java.sql.Connection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.IllegalTransactionStateException;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/**
 * A transaction that Lockonce has opened for work that declares none. Without Lockonce, each transaction inside the
 * work would get the database and the isolation that it asks for. Now it joins this one, and Spring silently ignores
 * both. So a method that asks for another database is run outside this transaction, and any other request that cannot
 * be met fails the call.
 */
final class ImpliedTransaction {

    /** How many {@code @Async} calls of the work need a thread: those being submitted, and futures not yet started. */
    final AtomicInteger executorNeeds = new AtomicInteger();

    private final TrackedTransaction tracked;
    private final ManagedDatabase database;
    private final IsolationRequests requests;
    private final DataSourceRouter.@Nullable Route route;
    private final int isolation;
    private boolean working;
    private TransactionRefusals refusals = TransactionRefusals.OF_A_CALL;

    /** How many of the work's own transactions are open. Inside one, Spring would ignore the same without Lockonce. */
    private int joined;

    private @Nullable RuntimeException unmetRequest;
    private boolean unmetByLastJoin;
    private String rolledBackBy = "something that it called has marked the transaction rollback-only";
    private @Nullable Throwable rollbackCause;

    private ImpliedTransaction(TrackedTransaction tracked, ManagedDatabase database, IsolationRequests requests) {
        this.tracked = tracked;
        this.database = database;
        this.requests = requests;
        DataSourceRouter router = database.router();
        route = router == null ? null : router.current();
        isolation = database.pool().impliedIsolation();
    }

    static void attachTo(TrackedTransaction tracked, ManagedDatabase database, IsolationRequests requests) {
        ImpliedTransaction implied = new ImpliedTransaction(tracked, database, requests);
        tracked.attach(implied);
        if (TransactionSynchronizationManager.getResource(database.source()) instanceof ConnectionHolder holder) {
            tracked.rebind(database.source(), new WatchedConnectionHolder(holder, implied, implied.route != null));
        }
    }

    /** Returns the thread's transaction, if it is one of these. */
    static @Nullable ImpliedTransaction current() {
        TrackedTransaction current = TransactionTracker.current();
        return current == null ? null : current.attachment(ImpliedTransaction.class);
    }

    @Nullable
    Object guard(CallTransaction.Body work, TransactionRefusals refusals) throws Throwable {
        this.refusals = refusals;
        working = true;
        try {
            Object result = work.run();
            if (unmetRequest != null) {
                throw unmetRequest;
            }
            return result;
        } finally {
            working = false;
        }
    }

    /** Tells whether the work is running, outside any transaction of its own. */
    boolean standsInForNone() {
        return working && joined == 0;
    }

    boolean isOf(TransactionManager manager) {
        return manager.equals(database.manager());
    }

    boolean hasJdbcManager() {
        return database.manager() instanceof DataSourceTransactionManager;
    }

    /** Tells whether the last request for a transaction is unmet, unless it turns out to want a new one. */
    boolean awaitsSuspension() {
        return unmetByLastJoin;
    }

    /** Tells whether the work has chosen another database than the one that this transaction is on. */
    boolean isRerouted() {
        DataSourceRouter router = database.router();
        return standsInForNone() && router != null && route != null && router.hasLeft(route);
    }

    /** Runs a {@code @Transactional} method that joins. */
    @Nullable
    Object join(MethodInvocation call, TransactionAttribute asked) throws Throwable {
        String name = ClassUtils.getQualifiedMethodName(call.getMethod());
        if (asked.getIsolationLevel() > isolation) {
            throw refuse(tooWeak(name));
        }
        joined++;
        try {
            return call.proceed();
        } catch (Throwable thrown) {
            if (rollbackCause == null && asked.rollbackOn(thrown)) {
                rolledBackBy = name + " threw a " + thrown.getClass().getName() + ", which rolls the transaction back";
                rollbackCause = thrown;
            }
            throw thrown;
        } finally {
            joined--;
        }
    }

    /** Runs a method as if this transaction were not there. */
    @Nullable
    Object outside(MethodInvocation call) throws Throwable {
        TransactionStatus none = database.manager()
                .getTransaction(new DefaultTransactionDefinition(TransactionDefinition.PROPAGATION_NOT_SUPPORTED));
        // With synchronization on, Spring would keep the first connection for the whole method, and so pin its route.
        boolean synchronizes = TransactionSynchronizationManager.isSynchronizationActive();
        if (synchronizes) {
            TransactionSynchronizationManager.clearSynchronization();
        }
        try {
            return call.proceed();
        } finally {
            if (synchronizes) {
                TransactionSynchronizationManager.initSynchronization();
            }
            database.manager().commit(none);
        }
    }

    /** Runs the action on this thread once the transaction has ended, or returns false if it has. */
    boolean runAtEnd(Runnable action) {
        return tracked.runAtEnd(action);
    }

    /** Notes that code has asked the manager for a transaction. It may yet turn out to want a new one. */
    void joining(List<StackWalker.StackFrame> callers) {
        unmetByLastJoin = false;
        if (unmetRequest == null && !callers.isEmpty()) {
            StackWalker.StackFrame strict = requests.firstAbove(isolation, callers);
            unmetRequest = isRerouted()
                    ? wrongDatabase()
                    : strict == null
                            ? null
                            : tooWeak("A transaction in " + strict.getClassName() + "." + strict.getMethodName());
            unmetByLastJoin = unmetRequest != null;
        }
    }

    /** Notes that the last request was for a new transaction, so it has been met after all. */
    void suspended() {
        if (unmetByLastJoin) {
            unmetRequest = null;
            unmetByLastJoin = false;
        }
    }

    void beforeStatement() {
        if (isRerouted()) {
            throw refuse(wrongDatabase());
        }
    }

    RuntimeException whyRollbackOnly() {
        return new UnexpectedRollbackException(
                refusals.rolledBack().formatted(rolledBackBy),
                Objects.requireNonNullElseGet(rollbackCause, () -> new IllegalStateException(rolledBackBy)));
    }

    /** The call must fail even if the work catches the exception. */
    private RuntimeException refuse(RuntimeException refusal) {
        unmetRequest = refusal;
        unmetByLastJoin = false;
        return refusal;
    }

    private RuntimeException tooWeak(String asker) {
        String level = isolation == Connection.TRANSACTION_READ_COMMITTED ? "READ COMMITTED" : "REPEATABLE READ";
        return new IllegalTransactionStateException(refusals.tooWeak().formatted(asker, level));
    }

    private RuntimeException wrongDatabase() {
        return new IllegalStateException(refusals.wrongDatabase());
    }
}

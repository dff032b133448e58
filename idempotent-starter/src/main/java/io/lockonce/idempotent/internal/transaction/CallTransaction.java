package io.lockonce.idempotent.internal.transaction;

import io.lockonce.idempotent.IdempotentWork;
import io.lockonce.support.orm.OrmSessions;
import io.lockonce.support.transaction.TrackedTransaction;
import io.lockonce.support.transaction.TransactionTracker;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.IllegalTransactionStateException;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionStatus;

/** The transaction around one call, if it has one. End it once, with commit, rollBack or abandon. */
public final class CallTransaction {

    /** Stands for a call that has none. */
    public static final CallTransaction NONE = new CallTransaction(null, null, thrown -> false, () -> {});

    private final @Nullable PlatformTransactionManager manager;
    private final @Nullable TransactionStatus status;
    private final Predicate<Throwable> commitsDespite;
    private final Runnable cleanUp;

    /** What runs in the transaction. */
    @FunctionalInterface
    public interface Body {

        /** Runs it. */
        @Nullable
        Object run() throws Throwable;
    }

    CallTransaction(
            @Nullable PlatformTransactionManager manager,
            @Nullable TransactionStatus status,
            Predicate<Throwable> commitsDespite,
            Runnable cleanUp) {
        this.manager = manager;
        this.status = status;
        this.commitsDespite = commitsDespite;
        this.cleanUp = cleanUp;
    }

    /** Returns the thread's transaction, if Lockonce has begun it. */
    static @Nullable TrackedTransaction begunByLockonce() {
        TrackedTransaction current = TransactionTracker.current();
        return current != null && current.attachment(CallTransaction.class) != null ? current : null;
    }

    /** Tells whether the thread is in a transaction that is there only because of Lockonce. */
    public static boolean isCurrentImplied() {
        return TransactionTracker.inTransaction() && ImpliedTransaction.current() != null;
    }

    /** Tells whether it began for this call, and so can be given up and begun again. */
    public boolean isNew() {
        return status != null && status.isNewTransaction();
    }

    /** Tells whether a rollback would undo anything. */
    public boolean exists() {
        return status != null && status.hasTransaction();
    }

    /** Tells whether it has been marked so that a commit will roll it back. */
    public boolean isRollbackOnly() {
        return status != null && status.isRollbackOnly();
    }

    /** Tells whether it is there only because of Lockonce: no method and no caller has asked for one. */
    public boolean isImplied() {
        return exists() && ImpliedTransaction.current() != null;
    }

    /**
     * Runs the call's work.
     *
     * @throws IllegalTransactionStateException afterwards, if the work asked for stricter isolation than it got
     */
    public @Nullable Object run(Body work) throws Throwable {
        return run(work, TransactionRefusals.OF_A_CALL);
    }

    /** As {@link #run}, for a local step. */
    @SuppressWarnings({"unchecked", "NullAway"}) // The result and any checked exception are the work's own.
    public <T, E extends Throwable> T runStep(IdempotentWork<T, E> work) throws E {
        try {
            return (T) run(work::run, TransactionRefusals.OF_A_STEP);
        } catch (Throwable thrown) {
            throw (E) thrown;
        }
    }

    private @Nullable Object run(Body work, TransactionRefusals refusals) throws Throwable {
        ImpliedTransaction implied = isNew() ? ImpliedTransaction.current() : null;
        return implied == null ? work.run() : implied.guard(work, refusals);
    }

    /** Returns why an {@linkplain #isImplied implied} transaction can no longer commit, or null if it can. */
    public @Nullable RuntimeException obstacle() {
        ImpliedTransaction implied = isRollbackOnly() ? ImpliedTransaction.current() : null;
        return implied == null ? null : implied.whyRollbackOnly();
    }

    /** Tells whether the method's own transaction names this exception as one that does not roll it back. */
    public boolean commitsDespite(Throwable thrown) {
        return status != null && exists() && !status.isRollbackOnly() && commitsDespite.test(thrown);
    }

    /** Makes JPA and MyBatis write their pending changes. */
    public void flush() {
        if (manager != null && status != null) {
            OrmSessions.flush(manager, status);
        }
    }

    /** Ends a transaction in which the work has not run. A caller's stays usable. */
    public void abandon() {
        if (isNew()) {
            // A commit would write the entities that an open-in-view session has bound to the request.
            rollBack(null);
        } else {
            commit();
        }
    }

    /** Commits, or leaves that to the caller whose transaction it is. */
    public void commit() {
        try {
            if (manager != null && status != null) {
                manager.commit(status);
            }
        } finally {
            cleanUp.run();
        }
    }

    /** Rolls back. A failure to do so does not hide the cause, which may be null. */
    public void rollBack(@Nullable Throwable cause) {
        try {
            if (manager != null && status != null) {
                manager.rollback(status);
            }
        } catch (RuntimeException e) {
            if (cause == null) {
                throw e;
            }
            cause.addSuppressed(e);
        } finally {
            cleanUp.run();
        }
    }
}

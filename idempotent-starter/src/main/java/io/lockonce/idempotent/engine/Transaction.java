package io.lockonce.idempotent.engine;

import io.lockonce.idempotent.ChangeRefusedException;
import io.lockonce.idempotent.result.FailedResult;
import io.lockonce.support.orm.OrmSessions;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionStatus;

/** A transaction around one call, or the lack of one. */
final class Transaction {

    static final Transaction NONE = new Transaction(null, null);

    private final @Nullable TransactionPlan plan;
    private final @Nullable TransactionStatus status;

    Transaction(@Nullable TransactionPlan plan, @Nullable TransactionStatus status) {
        this.plan = plan;
        this.status = status;
    }

    /** Tells whether it began for this call, and so can be given up and begun again. */
    boolean isNew() {
        return status != null && status.isNewTransaction();
    }

    /** Has JPA and MyBatis write what they have kept back. */
    void flush() {
        if (status != null) {
            status.flush();
            OrmSessions.flushBatches();
        }
    }

    /**
     * Runs the work and ends the transaction: with a rollback if the work failed, or else with a commit.
     *
     * @param record runs just before the commit. If it throws, the transaction is rolled back.
     */
    Ending run(Work work, Predicate<@Nullable Object> isFailure, Consumer<Ending> record) {
        Ending ending;
        boolean stands;
        try {
            ending = new Ending(work.run(), null);
            stands = true;
        } catch (Throwable thrown) {
            ending = new Ending(null, thrown);
            stands = commitsDespite(thrown);
        }
        try {
            stands = stands && (ending.thrown() != null || !isFailure.test(ending.result()));
        } catch (RuntimeException | Error unjudged) {
            // With nothing to roll back, the work has taken effect and must not run again.
            ending = new Ending(null, unjudged);
            stands = status == null || !status.hasTransaction();
        }
        if (!stands) {
            rollBack(ending.thrown());
            return ending.asFailure();
        }
        try {
            flush();
            record.accept(ending);
        } catch (FailedResult failed) {
            rollBack(null);
            return ending.asFailure();
        } catch (RuntimeException | Error e) {
            rollBack(e);
            throw e;
        }
        leave();
        return ending;
    }

    /** Ends a transaction in which the work has not run. A caller's stays usable. */
    void abandon() {
        if (isNew()) {
            // A commit would write the entities that an open-in-view session has bound to the request.
            rollBack(null);
        } else {
            leave();
        }
    }

    /** Commits, or leaves that to the caller whose transaction it is. */
    void leave() {
        if (plan != null && status != null) {
            plan.manager().commit(status);
        }
    }

    /** Rolls back. A failure to do so does not hide the cause, which may be null. */
    void rollBack(@Nullable Throwable cause) {
        try {
            if (plan != null && status != null) {
                plan.manager().rollback(status);
            }
        } catch (RuntimeException e) {
            if (cause == null) {
                throw e;
            }
            cause.addSuppressed(e);
        }
    }

    private boolean commitsDespite(Throwable thrown) {
        return plan != null
                && status != null
                && plan.declared()
                // A record of a refused change would keep it from being tried again.
                && !(thrown instanceof ChangeRefusedException)
                && status.hasTransaction()
                && !status.isRollbackOnly()
                && !plan.definition().rollbackOn(thrown);
    }
}

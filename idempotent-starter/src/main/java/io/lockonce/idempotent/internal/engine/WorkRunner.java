package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.ChangeRefusedException;
import io.lockonce.idempotent.internal.http.HttpResults;
import io.lockonce.idempotent.internal.result.FailedResultException;
import io.lockonce.idempotent.internal.store.jdbc.AbortedTransactionException;
import io.lockonce.idempotent.internal.transaction.CallTransaction;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.UnexpectedRollbackException;

/** Runs a call's work, and ends its transaction by how the work has ended. */
public final class WorkRunner {

    private WorkRunner() {}

    /**
     * Runs the work, and then commits or rolls back.
     *
     * @param record writes the result just before the commit. If it throws, the transaction is rolled back.
     * @param withdraw runs in its place if the method was never reached, and deletes what was written before the work
     */
    public static CallResult run(
            CallTransaction transaction,
            Work work,
            Predicate<@Nullable Object> isFailure,
            Consumer<CallResult> record,
            Runnable withdraw) {
        CallResult callResult;
        boolean stands;
        try {
            callResult = new CallResult(transaction.run(work.body()), null);
            stands = true;
        } catch (Throwable thrown) {
            callResult = new CallResult(null, thrown);
            // A refused change is never recorded, since it must be possible to try it again.
            stands = work.hasBegun()
                    && !(thrown instanceof ChangeRefusedException)
                    && transaction.commitsDespite(thrown);
        }
        try {
            stands = stands && (callResult.thrown() != null || !isFailure.test(callResult.result()));
        } catch (RuntimeException | Error unjudged) {
            // The failure test has thrown. Without a transaction the work has taken effect, and must not run again.
            callResult = new CallResult(null, unjudged);
            stands = !transaction.exists();
        }
        boolean rollbackOnly = transaction.isRollbackOnly();
        if (stands) {
            callResult = commit(transaction, callResult, record);
        } else if (callResult.thrown() == null && !work.hasBegun()) {
            // Other advice has answered in the method's place. Keep its writes, but do not record its answer.
            callResult = commit(transaction, callResult.asFailure(), unrecorded -> withdraw.run());
        } else {
            transaction.rollBack(callResult.thrown());
            callResult = callResult.asFailure();
        }
        if (callResult.thrown() == null && (rollbackOnly || callResult.outcome() == OutcomeTag.FAILED)) {
            work.returnedFailure().run();
        }
        return callResult;
    }

    private static CallResult commit(CallTransaction transaction, CallResult callResult, Consumer<CallResult> last) {
        try {
            RuntimeException obstacle = transaction.obstacle();
            if (obstacle != null) {
                throw obstacle;
            }
            transaction.flush();
            last.accept(callResult);
        } catch (RuntimeException | Error e) {
            // If a handler has caught the cause and returned an error response, roll back but keep that response.
            boolean answered = (e instanceof UnexpectedRollbackException || e instanceof AbortedTransactionException)
                    && HttpResults.isError(callResult.result())
                    && transaction.isImplied();
            if (!answered && !(e instanceof FailedResultException)) {
                transaction.rollBack(e);
                throw e;
            }
            transaction.rollBack(null);
            return callResult.asFailure();
        }
        transaction.commit();
        return callResult;
    }
}

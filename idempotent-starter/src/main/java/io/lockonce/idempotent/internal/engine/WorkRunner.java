package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.ChangeRefusedException;
import io.lockonce.idempotent.internal.http.HttpResults;
import io.lockonce.idempotent.internal.result.FailedResult;
import io.lockonce.idempotent.internal.store.AbortedTransactionException;
import io.lockonce.idempotent.internal.transaction.CallTransaction;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.UnexpectedRollbackException;

/** Runs a call's work, and ends its transaction by how the work has ended. */
final class WorkRunner {

    private WorkRunner() {}

    /** What is written just before the commit. If that throws, the transaction is rolled back. */
    interface Recording {

        void record(CallResult callResult);

        /** Takes back what was written before the work, which has not begun. */
        default void withdraw() {}
    }

    static CallResult run(
            CallTransaction transaction, Work work, Predicate<@Nullable Object> isFailure, Recording recording) {
        CallResult callResult;
        boolean stands;
        try {
            callResult = new CallResult(transaction.run(work::run), null);
            stands = true;
        } catch (Throwable thrown) {
            callResult = new CallResult(null, thrown);
            // A record of a refused change would keep it from being tried again.
            stands = work.hasBegun()
                    && !(thrown instanceof ChangeRefusedException)
                    && transaction.commitsDespite(thrown);
        }
        try {
            stands = stands && (callResult.thrown() != null || !isFailure.test(callResult.result()));
        } catch (RuntimeException | Error unjudged) {
            // With nothing to roll back, the work has taken effect and must not run again.
            callResult = new CallResult(null, unjudged);
            stands = !transaction.exists();
        }
        if (stands) {
            return commit(transaction, callResult, recording::record);
        }
        if (callResult.thrown() == null && !work.hasBegun()) {
            // Other advice has answered in the method's place. What that wrote is none of Lockonce's to undo.
            return commit(transaction, callResult.asFailure(), unrecorded -> recording.withdraw());
        }
        transaction.rollBack(callResult.thrown());
        return callResult.asFailure();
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
            // A handler that has caught an exception and answers with an error would have done so without Lockonce.
            boolean answered = (e instanceof UnexpectedRollbackException || e instanceof AbortedTransactionException)
                    && HttpResults.isError(callResult.result())
                    && transaction.isImplied();
            if (!answered && !(e instanceof FailedResult)) {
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

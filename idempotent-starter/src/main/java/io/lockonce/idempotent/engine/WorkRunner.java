package io.lockonce.idempotent.engine;

import io.lockonce.idempotent.ChangeRefusedException;
import io.lockonce.idempotent.internal.http.HttpResults;
import io.lockonce.idempotent.internal.result.FailedResult;
import io.lockonce.idempotent.internal.transaction.CallTransaction;
import io.lockonce.idempotent.store.AbortedTransactionException;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.UnexpectedRollbackException;

/** Runs a call's work, and ends its transaction by how the work has ended. */
final class WorkRunner {

    private WorkRunner() {}

    /** What is written just before the commit. If that throws, the transaction is rolled back. */
    interface Recording {

        void record(Ending ending);

        /** Takes back what was written before the work, which has not begun. */
        default void withdraw() {}
    }

    static Ending run(
            CallTransaction transaction, Work work, Predicate<@Nullable Object> isFailure, Recording recording) {
        Ending ending;
        boolean stands;
        try {
            ending = new Ending(transaction.run(work::run), null);
            stands = true;
        } catch (Throwable thrown) {
            ending = new Ending(null, thrown);
            // A record of a refused change would keep it from being tried again.
            stands = work.hasBegun()
                    && !(thrown instanceof ChangeRefusedException)
                    && transaction.commitsDespite(thrown);
        }
        try {
            stands = stands && (ending.thrown() != null || !isFailure.test(ending.result()));
        } catch (RuntimeException | Error unjudged) {
            // With nothing to roll back, the work has taken effect and must not run again.
            ending = new Ending(null, unjudged);
            stands = !transaction.exists();
        }
        if (stands) {
            return commit(transaction, ending, recording::record);
        }
        if (ending.thrown() == null && !work.hasBegun()) {
            // Other advice has answered in the method's place. What that wrote is none of Lockonce's to undo.
            return commit(transaction, ending.asFailure(), unrecorded -> recording.withdraw());
        }
        transaction.rollBack(ending.thrown());
        return ending.asFailure();
    }

    private static Ending commit(CallTransaction transaction, Ending ending, Consumer<Ending> last) {
        try {
            RuntimeException obstacle = transaction.obstacle();
            if (obstacle != null) {
                throw obstacle;
            }
            transaction.flush();
            last.accept(ending);
        } catch (RuntimeException | Error e) {
            // A handler that has caught an exception and answers with an error would have done so without Lockonce.
            boolean answered = (e instanceof UnexpectedRollbackException || e instanceof AbortedTransactionException)
                    && HttpResults.isError(ending.result())
                    && transaction.isImplied();
            if (!answered && !(e instanceof FailedResult)) {
                transaction.rollBack(e);
                throw e;
            }
            transaction.rollBack(null);
            return ending.asFailure();
        }
        transaction.commit();
        return ending;
    }
}

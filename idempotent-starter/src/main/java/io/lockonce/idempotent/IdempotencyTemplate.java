package io.lockonce.idempotent;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;

/**
 * Runs work once for each key. Implementations are thread-safe.
 *
 * <p>On the JDBC store the record commits together with the work's writes: in the caller's transaction, or else in a
 * new one at READ COMMITTED or the pool's stricter default. Otherwise, and for a double submit, the work runs under a
 * renewed lease, and is recorded once any surrounding transaction has committed.
 */
public interface IdempotencyTemplate {

    /**
     * Runs the work, or returns the result of the call that did, after waiting for it if need be. Work that throws, or
     * returns a failure, is rolled back and can be retried; in a caller's transaction, that dooms the transaction.
     *
     * @throws E whatever the work throws, unwrapped
     * @throws IdempotencyException or a subclass, if the work can be neither run nor replayed
     */
    <T, E extends Throwable> T execute(
            IdempotencyRequest request, ParameterizedTypeReference<T> resultType, IdempotentWork<T, E> work) throws E;

    /** As the other {@code execute}, for a result type without type arguments. Use {@code Void} for none. */
    default <T, E extends Throwable> T execute(
            IdempotencyRequest request, Class<T> resultType, IdempotentWork<T, E> work) throws E {
        return execute(request, ParameterizedTypeReference.<T>forType(resultType), work);
    }

    /**
     * Locks a row, and runs the work if the target is the row's next state. It then writes that state, unless the work
     * has written it or a later one. All of this happens in the caller's transaction, or else in a new one at READ
     * COMMITTED. Work that throws, or returns a failure, is rolled back; in a caller's transaction, that dooms it.
     *
     * <p>It also raises the row's JPA or MyBatis-Plus version. A row that their tenant or soft-delete rules hide is
     * missing. A machine can also {@linkplain StateMachine.Builder#allowFromNoRow start with no row}.
     *
     * @throws E whatever the work throws, unwrapped
     * @throws ChangeRefusedException if the transition is early or conflicts, or the row is missing. A caller's
     *     transaction stays usable.
     * @throws IllegalArgumentException if the target is on a cycle and the request is not {@code deduplicated}
     */
    <T, E extends Throwable> Outcome<T> transition(TransitionRequest<?> request, IdempotentWork<T, E> work) throws E;

    /**
     * Locks a row, runs the work if the row's version allows it, and writes the new version. Transactions and failures
     * are as for {@link #transition}.
     *
     * @throws E whatever the work throws, unwrapped
     * @throws ChangeRefusedException if a version was expected, and the row has another or is missing
     */
    <T, E extends Throwable> Outcome<T> change(VersionRequest request, IdempotentWork<T, E> work) throws E;

    /** Returns an unguessable token for one use of the named operation by the current caller. */
    String issueToken(String name);

    /** Looks a key up, whoever has used it and with whatever payload. */
    KeyState lookUp(IdempotencyRequest request);

    /**
     * Deletes a key's record, so that its next call runs, with all its steps.
     *
     * @return whether there was one
     * @throws IdempotencyInProgressException if its call is running
     */
    boolean forget(IdempotencyRequest request);

    /**
     * Frees a key whose call is stuck in an open transaction, as after its instance's network has gone silent, by
     * ending that transaction's connection. Its writes roll back, and the next call runs.
     *
     * @return whether there was such a transaction
     * @throws IdempotencyException if there is one, and the database is not PostgreSQL
     */
    boolean abort(IdempotencyRequest request);

    /**
     * Records that a call whose outcome was unknown did take effect. Duplicates then get this result.
     *
     * @throws IllegalStateException unless the key is in the state {@link KeyState#OUTCOME_UNKNOWN}
     */
    void resolve(IdempotencyRequest request, @Nullable Object result);

    /**
     * Lists the calls that have stopped after they may have had an effect, oldest first: those under {@link
     * UnknownOutcome#REJECT} whose outcome is unknown, and those with {@linkplain IdempotentCall steps} that have
     * failed or crashed. It looks in the stores that this instance has opened.
     *
     * @param operation the name of one operation, or null for all
     * @param olderThan leaves out the calls that began less than this long ago
     * @param after the id of the last call on the page before, or null for the first page
     * @param limit the size of a page, from 1 to 1,000. The last page has fewer.
     */
    List<UnfinishedCall> unknownOutcomes(
            @Nullable String operation, Duration olderThan, @Nullable String after, int limit);

    /**
     * Records and logs that a listed call's unknown step did take effect, with this result. A retry then goes on after
     * it. A call with no steps is completed with this result.
     *
     * @throws IllegalStateException if the call is no longer as it was listed, or has only finished steps
     * @throws IllegalArgumentException if it is a step's result, and cannot be stored
     */
    void resolveAsDone(UnfinishedCall call, @Nullable Object result);

    /**
     * Records and logs that a listed call's unknown step, or a call with no steps, has had no effect. A retry runs it.
     *
     * @throws IllegalStateException if the call is no longer as it was listed, or has only steps that have ended
     */
    void resolveAsNotRun(UnfinishedCall call);
}

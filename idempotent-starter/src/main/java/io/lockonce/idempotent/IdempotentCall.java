package io.lockonce.idempotent;

import io.lockonce.idempotent.thread.CurrentCall;
import java.time.Instant;
import java.util.Optional;

/**
 * The named steps of an idempotent call, for work that writes to the database and also calls somebody else. A retry
 * runs the method again: each finished step returns its first result, and the call goes on from the first unfinished
 * one. So put every effect in a step, and choose the next step only by the arguments and by earlier steps' results.
 *
 * <p>The call must run under a lease and outside any transaction, which on the JDBC store needs {@code transactional =
 * false}. It has at most 100 steps, one at a time, each with a name of its own. A step that has thrown may be tried
 * again under the same name. Results are stored as a call's are, and together must fit {@code
 * lockonce.idempotent.max-result-size}.
 *
 * <p>Each method throws what its work throws, unwrapped; an {@link IllegalStateException} if one of these rules is
 * broken; and an {@link IdempotencyException} if the call has lost its lease or the store fails. After that, the call
 * can record no more steps. Once a step has been refused with an {@code IdempotencyException}, or its commit has
 * failed, the call stays unfinished, even if the method catches that.
 */
public interface IdempotentCall {

    /**
     * Returns the innermost idempotent call that this thread is in.
     *
     * @throws IllegalStateException if there is none. A method that returns a future or a publisher has none.
     */
    static IdempotentCall current() {
        return (IdempotentCall) CurrentCall.get();
    }

    /**
     * Runs the work in a new transaction. On the JDBC store, its writes commit together with the record of its result.
     * On another store, or if the thread is now routed to another database, a crash or a failure during that
     * commit leaves the step's outcome unknown.
     */
    <T, E extends Throwable> T local(String name, Class<T> resultType, IdempotentWork<T, E> work) throws E;

    /** As the other {@code local}, for work with no result. */
    <E extends Throwable> void local(String name, LocalAction<E> work) throws E;

    /**
     * Calls a provider that takes an idempotency key, with no transaction. After a crash or an exception, a retry runs
     * the work again with the same key, so the provider must still remember that key.
     */
    <T, E extends Throwable> T outside(String name, Class<T> resultType, OutsideWork<T, E> work) throws E;

    /**
     * Calls a provider that takes no idempotency key, with no transaction. After a crash or an exception, the
     * outcome is unknown, and the work does not run again until somebody {@linkplain
     * IdempotencyTemplate#unknownOutcomes resolves} it. See also {@link #hadNoEffect}.
     *
     * @throws IdempotencyOutcomeUnknownException if an earlier try has left the outcome unknown
     */
    <T, E extends Throwable> T outsideOnce(String name, Class<T> resultType, OutsideWork<T, E> work) throws E;

    /** As the other {@code outsideOnce}, where a retry settles an unknown outcome by asking the provider. */
    <T, E extends Throwable> T outsideOnce(
            String name, Class<T> resultType, OutsideWork<T, E> work, LookUp<T, E> lookUp) throws E;

    /**
     * Returns the exception, marked as proof that the running outside step has had no effect, as when no connection
     * could be made. If the step's work throws this very object, a retry runs the step again.
     */
    <E extends Throwable> E hadNoEffect(E exception);

    /** Writes to the database, and has no result. */
    @FunctionalInterface
    interface LocalAction<E extends Throwable> {

        /** Does the writes. */
        void run() throws E;
    }

    /** Calls a provider. */
    @FunctionalInterface
    interface OutsideWork<T, E extends Throwable> {

        /**
         * Makes the call.
         *
         * @param outgoingKey 32 hexadecimal digits, from a digest. They are the same on every retry, and differ between
         *     steps, calls and tenants.
         */
        T run(String outgoingKey) throws E;
    }

    /** Asks a provider what became of an earlier request. */
    @FunctionalInterface
    interface LookUp<T, E extends Throwable> {

        /**
         * Returns the step's result if the request took effect. An empty answer runs the work again, so give it only if
         * the request can no longer take effect. While it may still be on its way, throw.
         *
         * @param began when the request was about to be sent, by the clock of the instance that sent it
         */
        Optional<T> find(String outgoingKey, Instant began) throws E;
    }
}

package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.internal.transaction.CallTransaction;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * The work of one call: the method, with any advice between Lockonce's and it.
 *
 * @param begun tells afterwards whether the method itself was reached. Advice such as a circuit breaker may answer in
 *     its place.
 * @param returnedFailure is run if the work has returned, and is rolled back or counts as a failure all the same
 */
public record Work(CallTransaction.Body body, BooleanSupplier begun, Runnable returnedFailure) {

    /** Creates work with no advice around it, as the template is given. */
    public Work(CallTransaction.Body body) {
        this(body, () -> true, () -> {});
    }

    /** Returns the same work, which shows the listener what it is about to throw. */
    Work onThrow(Consumer<Throwable> listener) {
        CallTransaction.Body watched = () -> {
            try {
                return body.run();
            } catch (Throwable thrown) {
                listener.accept(thrown);
                throw thrown;
            }
        };
        return new Work(watched, begun, returnedFailure);
    }

    boolean hasBegun() {
        return begun.getAsBoolean();
    }
}

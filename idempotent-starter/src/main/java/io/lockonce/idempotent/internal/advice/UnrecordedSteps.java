package io.lockonce.idempotent.internal.advice;

import io.lockonce.idempotent.IdempotentCall;
import io.lockonce.idempotent.IdempotentWork;
import io.lockonce.idempotent.internal.transaction.CallTransaction;
import io.lockonce.idempotent.internal.transaction.TransactionPlan;
import io.lockonce.internal.Keys;
import io.lockonce.support.transaction.TransactionTracker;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** The steps of a request that has no key. Nothing can tell its retry, so they run and are not recorded. */
final class UnrecordedSteps implements IdempotentCall {

    private final Supplier<TransactionPlan> plan;

    /** By step, so that a step which is tried again within the request keeps its key. */
    private final Map<String, String> outgoingKeys = new ConcurrentHashMap<>();

    UnrecordedSteps(Supplier<TransactionPlan> plan) {
        this.plan = plan;
    }

    @Override
    @SuppressWarnings({"unchecked", "NullAway"}) // The result and any checked exception are the work's own.
    public <T, E extends Throwable> T local(String name, Class<T> resultType, IdempotentWork<T, E> work) throws E {
        requireNoTransaction(name);
        CallTransaction transaction = plan.get().begin();
        T result;
        try {
            result = (T) transaction.run(work::run);
        } catch (Throwable thrown) {
            transaction.rollBack(thrown);
            throw (E) thrown;
        }
        transaction.commit();
        return result;
    }

    @Override
    public <E extends Throwable> void local(String name, LocalAction<E> work) throws E {
        local(name, Boolean.class, () -> {
            work.run();
            return true;
        });
    }

    @Override
    public <T, E extends Throwable> T outside(String name, Class<T> resultType, OutsideWork<T, E> work) throws E {
        requireNoTransaction(name);
        return work.run(outgoingKeys.computeIfAbsent(
                name, first -> UUID.randomUUID().toString().replace("-", "")));
    }

    @Override
    public <T, E extends Throwable> T outsideOnce(String name, Class<T> resultType, OutsideWork<T, E> work) throws E {
        return outside(name, resultType, work);
    }

    @Override
    public <T, E extends Throwable> T outsideOnce(
            String name, Class<T> resultType, OutsideWork<T, E> work, LookUp<T, E> lookUp) throws E {
        return outside(name, resultType, work);
    }

    @Override
    public <E extends Throwable> E hadNoEffect(E exception) {
        return exception;
    }

    private static void requireNoTransaction(String name) {
        if (TransactionTracker.inTransaction()) {
            throw new IllegalStateException("Step " + Keys.quote(name)
                    + " was started inside a transaction. Remove @Transactional from the handler.");
        }
    }
}

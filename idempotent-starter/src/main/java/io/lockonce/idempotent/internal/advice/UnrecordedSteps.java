package io.lockonce.idempotent.internal.advice;

import io.lockonce.idempotent.IdempotencyOutcomeUnknownException;
import io.lockonce.idempotent.IdempotentCall;
import io.lockonce.idempotent.IdempotentWork;
import io.lockonce.idempotent.internal.transaction.CallTransaction;
import io.lockonce.idempotent.internal.transaction.StepConnections;
import io.lockonce.idempotent.internal.transaction.TransactionPlan;
import io.lockonce.internal.Keys;
import io.lockonce.support.transaction.TransactionTracker;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The steps of a request that has no key. Nothing can tell its retry, so they run and are not recorded. Within the
 * request, they keep the rules that stop a provider from being asked twice, or from dropping a second request.
 */
final class UnrecordedSteps implements IdempotentCall {

    private final Supplier<TransactionPlan> plan;

    /** By step, so that a step which is tried again within the request keeps its key. */
    private final Map<String, String> outgoingKeys = new ConcurrentHashMap<>();

    private final Set<String> returned = ConcurrentHashMap.newKeySet();

    /** When each step was sent that must not be sent again. */
    private final Map<String, Instant> sentOnce = new ConcurrentHashMap<>();

    private volatile @Nullable Throwable harmless;

    UnrecordedSteps(Supplier<TransactionPlan> plan) {
        this.plan = plan;
    }

    @Override
    public <T, E extends Throwable> T local(String name, Class<T> resultType, IdempotentWork<T, E> work) throws E {
        requireAllowed(name);
        return StepConnections.<T, E>releaseAfter(() -> finish(name, inTransaction(work)));
    }

    private <T, E extends Throwable> T inTransaction(IdempotentWork<T, E> work) throws E {
        CallTransaction transaction = plan.get().begin();
        T result;
        try {
            result = transaction.runStep(work);
        } catch (Throwable thrown) {
            transaction.rollBack(thrown);
            throw thrown;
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
        requireAllowed(name);
        return finish(name, work.run(outgoingKey(name)));
    }

    @Override
    public <T, E extends Throwable> T outsideOnce(String name, Class<T> resultType, OutsideWork<T, E> work) throws E {
        return this.<T, E>outsideOnce(name, resultType, work, (key, began) -> {
            throw new IdempotencyOutcomeUnknownException("Step " + Keys.quote(name)
                    + " began earlier in this request, and may or may not have taken effect.");
        });
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // Only the very object was marked.
    public <T, E extends Throwable> T outsideOnce(
            String name, Class<T> resultType, OutsideWork<T, E> work, LookUp<T, E> lookUp) throws E {
        requireAllowed(name);
        Instant began = sentOnce.get(name);
        Optional<T> found = began == null ? Optional.empty() : lookUp.find(outgoingKey(name), began);
        if (found.isPresent()) {
            return finish(name, found.get());
        }
        harmless = null;
        sentOnce.put(name, Instant.now());
        try {
            return outside(name, resultType, work);
        } catch (Throwable thrown) {
            if (thrown == harmless) {
                sentOnce.remove(name);
            }
            throw thrown;
        }
    }

    @Override
    public <E extends Throwable> E hadNoEffect(E exception) {
        harmless = exception;
        return exception;
    }

    private String outgoingKey(String name) {
        return outgoingKeys.computeIfAbsent(
                name, first -> UUID.randomUUID().toString().replace("-", ""));
    }

    private <T> T finish(String name, T result) {
        returned.add(name);
        return result;
    }

    private void requireAllowed(String name) {
        if (returned.contains(name)) {
            throw new IllegalStateException(
                    "Step " + Keys.quote(name) + " is used twice. Give each step a name of its own.");
        }
        if (TransactionTracker.inTransaction()) {
            throw new IllegalStateException("Step " + Keys.quote(name)
                    + " was started inside a transaction. Remove @Transactional from the handler.");
        }
    }
}

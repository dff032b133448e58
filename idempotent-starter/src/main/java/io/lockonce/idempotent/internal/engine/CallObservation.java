package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.IdempotencyException;
import io.lockonce.idempotent.IdempotentWork;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One call's observation. The application's handlers may throw, and that never reaches the call. */
public final class CallObservation {

    private final String operation;
    private final ObservationRegistry registry;
    private final Consumer<Throwable> onHandlerFailure;
    private volatile @Nullable Observation observation;

    /** Set once a handler has thrown. The work then runs outside the observation, so that it cannot fail too. */
    private volatile boolean broken;

    CallObservation(String operation, ObservationRegistry registry, Consumer<Throwable> onHandlerFailure) {
        this.operation = operation;
        this.registry = registry;
        this.onHandlerFailure = onHandlerFailure;
    }

    /** Starts the observation. {@code name} is the operation as a tag's value. */
    void start(String name, @Nullable Object parent) {
        quietly(() -> {
            Observation made = Observation.createNotStarted("lockonce.idempotent", registry)
                    .contextualName("idempotent " + name)
                    .lowCardinalityKeyValue("name", name);
            if (parent instanceof Observation known) {
                made.parentObservation(known);
            }
            observation = made;
            made.start();
        });
    }

    /** Runs a part of the call with its observation as the thread's current one. */
    public <T, E extends Throwable> T inScope(IdempotentWork<T, E> part) throws E {
        Observation current = observation;
        if (current == null || broken) {
            return part.run();
        }
        Observation.Scope outer = registry.getCurrentObservationScope();
        quietly(current::openScope);
        // Read even if a handler threw, since the scope may have been opened before that.
        Observation.Scope own = registry.getCurrentObservationScope();
        if (broken) {
            close(own, outer);
            return part.run();
        }
        try {
            return part.run();
        } finally {
            close(own, outer);
        }
    }

    /** Returns the entries that make this the parent of what is observed under a subscriber context. */
    public Map<Object, Object> context() {
        Observation current = observation;
        return current == null || broken ? Map.of() : Map.of(Observations.CONTEXT_KEY, current);
    }

    /** Ends the observation, and names the operation in the call's exception. Call it once. */
    public void end(CallResult callResult) {
        if (callResult.thrown() instanceof IdempotencyException refusal) {
            refusal.initOperation(operation);
        }
        Observation current = observation;
        if (current == null) {
            return;
        }
        quietly(() -> {
            current.lowCardinalityKeyValue("outcome", callResult.outcome().tag);
            Throwable thrown = callResult.thrown();
            if (thrown != null) {
                current.error(thrown);
            }
        });
        quietly(current::stop);
    }

    @SuppressWarnings("ReferenceEquality") // A scope has no value.
    private void close(Observation.@Nullable Scope own, Observation.@Nullable Scope outer) {
        if (own != null && own != outer) {
            quietly(own::close);
            // Micrometer does not restore the outer scope if a handler throws.
            registry.setCurrentObservationScope(outer);
        }
    }

    private void quietly(Runnable step) {
        try {
            step.run();
        } catch (Throwable thrown) {
            broken = true;
            onHandlerFailure.accept(thrown);
        }
    }
}

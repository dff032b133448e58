package io.lockonce.idempotent.internal.engine;

import io.lockonce.internal.TagNames;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;

/** Reports calls to the application's {@link ObservationRegistry}, if it has one. */
public final class Observations implements SmartInitializingSingleton {

    /** The key of the current observation in a subscriber context. Micrometer's constant needs a further library. */
    static final String CONTEXT_KEY = "micrometer.observation";

    private static final Logger log = LoggerFactory.getLogger(Observations.class);

    private final ObjectProvider<ObservationRegistry> registries;
    private final TagNames names = new TagNames();
    private final AtomicBoolean warnedOfHandler = new AtomicBoolean();
    private volatile ObservationRegistry registry = ObservationRegistry.NOOP;

    /** The registry is looked up late, because advice is created before the observation handlers can be. */
    public Observations(ObjectProvider<ObservationRegistry> registries) {
        this.registries = registries;
    }

    @Override
    public void afterSingletonsInstantiated() {
        registry = registries.getIfUnique(() -> ObservationRegistry.NOOP);
    }

    /** See {@link TagNames#declare}. */
    public void declare(String name) {
        names.declare(name);
    }

    /** Returns the thread's observation, if it has one, as an entry for a subscriber context. */
    public Map<Object, Object> capture() {
        Observation current = registry.getCurrentObservation();
        return current == null ? Map.of() : Map.of(CONTEXT_KEY, current);
    }

    /** Observes a call that ends on this thread. */
    public CallResult observe(String name, Supplier<CallResult> call) {
        return observe(name, call, callResult -> callResult);
    }

    /** As the other {@code observe}, for a call whose value holds its result. */
    public <T> T observe(String name, Supplier<T> call, Function<T, CallResult> callResult) {
        CallObservation observed = start(name, key -> null);
        T value;
        try {
            value = observed.inScope(call::get);
        } catch (Throwable thrown) {
            observed.end(CallResult.stoppedBy(thrown));
            throw thrown;
        }
        observed.end(callResult.apply(value));
        return value;
    }

    /**
     * Begins to observe a call, which the caller must end.
     *
     * @param context has the parent observation, unless that is the thread's
     */
    public CallObservation start(String name, Function<Object, @Nullable Object> context) {
        ObservationRegistry current = registry;
        CallObservation observed = new CallObservation(name, current, this::handlerFailed);
        if (!current.isNoop()) {
            observed.start(names.tag(name), context.apply(CONTEXT_KEY));
        }
        return observed;
    }

    private void handlerFailed(Throwable thrown) {
        if (warnedOfHandler.getAndSet(true)) {
            log.debug("An observation handler failed", thrown);
        } else {
            log.warn("An observation handler failed. Calls are unaffected; repeats are logged at DEBUG.", thrown);
        }
    }
}

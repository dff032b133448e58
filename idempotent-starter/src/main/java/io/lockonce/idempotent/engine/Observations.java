package io.lockonce.idempotent.engine;

import io.lockonce.internal.Keys;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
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
    private static final int MAX_UNDECLARED_NAMES = 500;

    private final ObjectProvider<ObservationRegistry> registries;
    private final Set<String> names = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean warnedOfNames = new AtomicBoolean();
    private final AtomicBoolean warnedOfHandler = new AtomicBoolean();
    private volatile ObservationRegistry registry = ObservationRegistry.NOOP;
    private int undeclaredNames;

    /** Creates it. The registry is asked for late, since advice is made before its handlers could be. */
    public Observations(ObjectProvider<ObservationRegistry> registries) {
        this.registries = registries;
    }

    @Override
    public void afterSingletonsInstantiated() {
        registry = registries.getIfUnique(() -> ObservationRegistry.NOOP);
    }

    /**
     * Keeps a place for a name that is fixed in the code, so that names which are built at run time cannot take it.
     */
    public void declare(String name) {
        names.add(name);
    }

    /** Returns the thread's observation, if it has one, as an entry for a subscriber context. */
    public Map<Object, Object> capture() {
        Observation current = registry.getCurrentObservation();
        return current == null ? Map.of() : Map.of(CONTEXT_KEY, current);
    }

    /** Observes a call that ends on this thread. */
    public Ending observe(String name, Supplier<Ending> call) {
        return observe(name, call, ending -> ending);
    }

    <T> T observe(String name, Supplier<T> call, Function<T, Ending> ending) {
        ObservedCall observed = start(name, key -> null);
        T value;
        try {
            value = observed.inScope(call::get);
        } catch (Throwable thrown) {
            observed.end(Ending.stoppedBy(thrown));
            throw thrown;
        }
        observed.end(ending.apply(value));
        return value;
    }

    /**
     * Begins to observe a call, which the caller must end.
     *
     * @param context has the parent observation, unless that is the thread's
     */
    public ObservedCall start(String name, Function<Object, @Nullable Object> context) {
        return registry.isNoop()
                ? ObservedCall.NONE
                : ObservedCall.start(registry, tag(name), context.apply(CONTEXT_KEY), this::handlerFailed);
    }

    private String tag(String name) {
        if (names.contains(name) || admit(name)) {
            return name;
        }
        if (!warnedOfNames.getAndSet(true)) {
            log.warn(
                    "There are too many operation names, so {} and any further one is tagged \"other\"."
                            + " What varies belongs in the key.",
                    Keys.quote(name));
        }
        return "other";
    }

    private synchronized boolean admit(String name) {
        if (undeclaredNames < MAX_UNDECLARED_NAMES && names.add(name)) {
            undeclaredNames++;
        }
        return names.contains(name);
    }

    private void handlerFailed(Throwable thrown) {
        if (warnedOfHandler.getAndSet(true)) {
            log.debug("An observation handler failed", thrown);
        } else {
            log.warn("An observation handler failed. Calls are unaffected; repeats are logged at DEBUG.", thrown);
        }
    }
}

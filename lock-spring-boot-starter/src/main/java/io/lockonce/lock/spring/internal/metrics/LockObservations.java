package io.lockonce.lock.spring.internal.metrics;

import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.LockException;
import io.lockonce.lock.LockTimeoutException;
import io.lockonce.lock.spi.LockObserver;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import org.jspecify.annotations.Nullable;

/** Makes each wait an observation, which Spring Boot turns into a span and a timer. */
record LockObservations(ObservationRegistry registry) implements LockObserver {

    private static final String OUTCOME = "outcome";

    @Override
    public Attempt begin(String name, String backend, String key) {
        Observation wait = Observation.createNotStarted("lockonce.lock.wait", registry)
                .contextualName("lock " + name)
                .lowCardinalityKeyValue("name", name)
                .lowCardinalityKeyValue("backend", backend)
                .lowCardinalityKeyValue(OUTCOME, "waiting")
                .highCardinalityKeyValue("key", key)
                .start();
        return new Attempt() {
            @Override
            public void acquired() {
                wait.lowCardinalityKeyValue(OUTCOME, "acquired").stop();
            }

            @Override
            public void refused(@Nullable LockException failure) {
                // A timeout is not an error: for a scheduled job it is the usual outcome.
                if (failure != null && !(failure instanceof LockTimeoutException)) {
                    wait.error(failure);
                }
                wait.lowCardinalityKeyValue(OUTCOME, outcome(failure)).stop();
            }
        };
    }

    private static String outcome(@Nullable LockException failure) {
        if (failure == null) {
            return "cancelled";
        } else if (failure instanceof LockTimeoutException) {
            return "timeout";
        }
        return failure instanceof LockBackendException ? "store_error" : "refused";
    }
}

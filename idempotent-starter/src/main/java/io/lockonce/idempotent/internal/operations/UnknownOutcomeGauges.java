package io.lockonce.idempotent.internal.operations;

import io.lockonce.idempotent.UnfinishedCall;
import io.lockonce.idempotent.internal.step.UnknownOutcomes;
import io.lockonce.internal.Daemons;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The number of unknown outcomes, and the oldest one's age. A scrape never waits for the store: it gets the last
 * answer, and asks for a new one in the background. Without an answer, both are NaN.
 */
final class UnknownOutcomeGauges {

    private static final Logger log = LoggerFactory.getLogger(UnknownOutcomeGauges.class);
    private static final Executor READER = Daemons.pool("lockonce-idempotent-gauge", 1);
    private static final Duration INTERVAL = Duration.ofSeconds(30);

    private final Supplier<UnknownOutcomes> outcomes;
    private final AtomicBoolean reading = new AtomicBoolean();
    private volatile long nextRead = System.nanoTime();
    private volatile @Nullable List<UnfinishedCall> last;

    UnknownOutcomeGauges(Supplier<UnknownOutcomes> outcomes) {
        this.outcomes = outcomes;
    }

    void register(MeterRegistry registry) {
        Gauge.builder("lockonce.idempotent.unknown.outcomes", () -> value(List::size))
                .description("Calls that have stopped after they may have had an effect, counted up to 1,000")
                .register(registry);
        Gauge.builder("lockonce.idempotent.oldest.unknown", () -> value(UnknownOutcomeGauges::oldestSeconds))
                .description("The age of the oldest call whose outcome is unknown")
                .baseUnit("seconds")
                .register(registry);
    }

    private static double oldestSeconds(List<UnfinishedCall> calls) {
        return calls.isEmpty()
                ? 0
                : Duration.between(calls.get(0).began(), Instant.now()).toMillis() / 1000.0;
    }

    private double value(ToDoubleFunction<List<UnfinishedCall>> measure) {
        if (System.nanoTime() - nextRead >= 0 && reading.compareAndSet(false, true)) {
            READER.execute(this::read);
        }
        List<UnfinishedCall> known = last;
        return known == null ? Double.NaN : measure.applyAsDouble(known);
    }

    private void read() {
        try {
            last = outcomes.get().list(null, Duration.ZERO, null, UnknownOutcomes.MAX_PAGE);
        } catch (RuntimeException e) {
            last = null;
            log.debug("The unknown outcomes could not be counted", e);
        } finally {
            nextRead = System.nanoTime() + INTERVAL.toNanos();
            reading.set(false);
        }
    }
}

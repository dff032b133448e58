package io.lockonce.lock.spring.internal.metrics;

import io.lockonce.lock.LockException;
import io.lockonce.lock.spi.LockObserver;
import io.lockonce.lock.spi.Renewal;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Counts waiters, holds, losses and renewals. Counters start at zero with the first wait, so that a rise shows. */
final class LockMeters implements LockObserver {

    private final MeterRegistry registry;
    private final Map<List<String>, Kind> kinds = new ConcurrentHashMap<>();

    LockMeters(MeterRegistry registry) {
        this.registry = registry;
    }

    @Override
    public Attempt begin(String name, String backend, String key) {
        return new Request(kinds.computeIfAbsent(List.of(name, backend), absent -> new Kind(name, backend)));
    }

    @Override
    public void renewed(String backend, Renewal answer) {
        String outcome = answer instanceof Renewal.Gone ? "refused" : "failed";
        renewals(backend, answer instanceof Renewal.Extended ? "extended" : outcome)
                .increment();
    }

    private Counter renewals(String backend, String outcome) {
        return registry.counter("lockonce.lock.renewals", "backend", backend, "outcome", outcome);
    }

    /** The meters of one name on one backend. */
    private final class Kind {

        final AtomicLong waiting = new AtomicLong();
        final AtomicLong held = new AtomicLong();
        final Timer holds;
        final Counter losses;

        Kind(String name, String backend) {
            Tags tags = Tags.of("name", name, "backend", backend);
            Gauge.builder("lockonce.lock.waiting", waiting::get).tags(tags).register(registry);
            Gauge.builder("lockonce.lock.held", held::get).tags(tags).register(registry);
            // The registry's own overloads that take Tags are missing on Boot 3.5.
            holds = Timer.builder("lockonce.lock.hold").tags(tags).register(registry);
            losses = Counter.builder("lockonce.lock.losses").tags(tags).register(registry);
            List.of("extended", "refused", "failed").forEach(outcome -> renewals(backend, outcome));
        }
    }

    private final class Request implements Attempt {

        private final Kind kind;
        private Timer.@Nullable Sample hold;

        Request(Kind kind) {
            this.kind = kind;
            kind.waiting.incrementAndGet();
        }

        @Override
        public void refused(@Nullable LockException failure) {
            kind.waiting.decrementAndGet();
        }

        @Override
        public void acquired() {
            kind.waiting.decrementAndGet();
            kind.held.incrementAndGet();
            hold = Timer.start(registry);
        }

        @Override
        public void ended(boolean lost) {
            kind.held.decrementAndGet();
            if (lost) {
                kind.losses.increment();
            }
            if (hold != null) {
                hold.stop(kind.holds);
            }
        }
    }
}

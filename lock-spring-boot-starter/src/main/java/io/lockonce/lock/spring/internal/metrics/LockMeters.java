package io.lockonce.lock.spring.internal.metrics;

import io.lockonce.lock.LockException;
import io.lockonce.lock.spi.LockObserver;
import io.lockonce.lock.spi.Renewal;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.Timer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Counts waiters, holds, losses and renewals. Counters are registered at zero, so the first increase is visible. */
final class LockMeters implements LockObserver {

    private final MeterRegistry registry;
    private final HoldAges ages;
    private final Map<List<String>, NamedMeters> byName = new ConcurrentHashMap<>();

    LockMeters(MeterRegistry registry, HoldAges ages) {
        this.ages = ages;
        this.registry = registry;
    }

    @Override
    public Attempt begin(String name, String backend, String key) {
        return new Request(byName.computeIfAbsent(List.of(name, backend), absent -> new NamedMeters(name, backend)));
    }

    @Override
    public void renewed(String backend, Renewal answer) {
        String outcome = answer instanceof Renewal.Gone ? "refused" : "failed";
        renewals(backend, answer instanceof Renewal.Extended ? "extended" : outcome)
                .increment();
    }

    private Counter renewals(String backend, String outcome) {
        return Counter.builder("lockonce.lock.renewals")
                .description("The renewals of leases")
                .tags("backend", backend, "outcome", outcome)
                .register(registry);
    }

    /** The meters of one name on one backend. */
    private final class NamedMeters {

        final AtomicLong waiting = new AtomicLong();
        final AtomicLong held = new AtomicLong();
        final Timer holds;
        final Counter losses;

        NamedMeters(String name, String backend) {
            Tags tags = Tags.of("name", name, "backend", backend);
            Gauge.builder("lockonce.lock.waiting", waiting::get)
                    .description("The calls of this JVM that wait for a lock")
                    .tags(tags)
                    .register(registry);
            Gauge.builder("lockonce.lock.held", held::get)
                    .description("The calls of this JVM that hold a lock")
                    .tags(tags)
                    .register(registry);
            TimeGauge.builder("lockonce.lock.oldest.hold", () -> ages.nanosOf(name, backend), TimeUnit.NANOSECONDS)
                    .description("How long this JVM has held its oldest lock")
                    .tags(tags)
                    .register(registry);
            // The registry's own overloads that take Tags are missing on Boot 3.5.
            holds = Timer.builder("lockonce.lock.hold")
                    .description("The time from entry to release or loss")
                    .tags(tags)
                    .register(registry);
            losses = Counter.builder("lockonce.lock.losses")
                    .description("Locks that were lost while their work ran")
                    .tags(tags)
                    .register(registry);
            List.of("extended", "refused", "failed").forEach(outcome -> renewals(backend, outcome));
        }
    }

    private final class Request implements Attempt {

        private final NamedMeters meters;
        private Timer.@Nullable Sample hold;

        Request(NamedMeters meters) {
            this.meters = meters;
            meters.waiting.incrementAndGet();
        }

        @Override
        public void refused(@Nullable LockException failure) {
            meters.waiting.decrementAndGet();
        }

        @Override
        public void acquired() {
            meters.waiting.decrementAndGet();
            meters.held.incrementAndGet();
            hold = Timer.start(registry);
        }

        @Override
        public void ended(boolean lost) {
            meters.held.decrementAndGet();
            if (lost) {
                meters.losses.increment();
            }
            if (hold != null) {
                hold.stop(meters.holds);
            }
        }
    }
}

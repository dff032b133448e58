package io.lockonce.internal;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.slf4j.Logger;

/**
 * Renews leases in one store, many to a call. Each {@link Lease} keeps its own time and says when it is due.
 *
 * @param <T> what the store needs to find a lease
 */
public final class Watchdog<T> {

    private static final Logger log = BackgroundLogger.of(Watchdog.class);
    private static final int MAX_BATCH = 256;
    private static final long GATHER_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

    private final Scheduler scheduler;
    private final int renewalsPerLease;
    private final Function<List<T>, CompletionStage<List<LeaseAnswer>>> store;
    private List<Due<T>> due = new ArrayList<>();
    private volatile boolean failing;

    /** Creates a watchdog; {@code store} must not block, and answers in the order asked. */
    public Watchdog(
            Scheduler scheduler, int renewalsPerLease, Function<List<T>, CompletionStage<List<LeaseAnswer>>> store) {
        this.scheduler = scheduler;
        this.renewalsPerLease = renewalsPerLease;
        this.store = store;
    }

    /**
     * Keeps a lease alive until it is stopped or lost.
     *
     * @param sentAt when the request that the store granted was sent, on the scheduler's clock
     * @param onLost told the reason, once, on any thread but never inside this call; it must not block
     */
    public Lease watch(T subject, long sentAt, Duration validity, Consumer<String> onLost) {
        Lease lease = new Lease(scheduler, renewalsPerLease, l -> enqueue(new Due<>(subject, l)), onLost);
        lease.begin(sentAt, validity);
        return lease;
    }

    private synchronized void enqueue(Due<T> lease) {
        if (due.isEmpty()) {
            scheduler.schedule(GATHER_NANOS, this::renewDue);
        }
        due.add(lease);
    }

    private void renewDue() {
        List<Due<T>> all;
        synchronized (this) {
            all = due;
            due = new ArrayList<>();
        }
        all.removeIf(entry -> !entry.lease().isValid());
        for (int from = 0; from < all.size(); from += MAX_BATCH) {
            renew(all.subList(from, Math.min(all.size(), from + MAX_BATCH)));
        }
    }

    private void renew(List<Due<T>> batch) {
        long sentAt = scheduler.nanoTime();
        Stages.call(() -> store.apply(batch.stream().map(Due::subject).toList()))
                .whenComplete((answers, failure) -> {
                    if (failure != null && !failing) {
                        log.warn("Leases could not be renewed; trying again until they end", Stages.unwrap(failure));
                    }
                    failing = failure != null;
                    for (int i = 0; i < batch.size(); i++) {
                        batch.get(i)
                                .lease()
                                .answered(sentAt, failure == null ? answers.get(i) : new LeaseAnswer.Unknown());
                    }
                });
    }

    private record Due<T>(T subject, Lease lease) {}
}

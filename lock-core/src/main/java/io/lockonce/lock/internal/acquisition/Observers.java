package io.lockonce.lock.internal.acquisition;

import io.lockonce.internal.BackgroundLogger;
import io.lockonce.internal.Scheduler;
import io.lockonce.internal.Stages;
import io.lockonce.internal.TagNames;
import io.lockonce.lock.LockException;
import io.lockonce.lock.internal.store.StoreClient;
import io.lockonce.lock.spi.LockObserver;
import io.lockonce.lock.spi.Renewal;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * An engine's observers. They are users' code, and so are never called on the timer or on a store's thread. While there
 * are none, a request costs one read here.
 */
public final class Observers {

    private static final Logger log = BackgroundLogger.of(Observers.class);

    private static final int MAX_PENDING_RENEWALS = 1_000;

    /** Batches of renewals to report. The observers are being called with the first. */
    private final Deque<Runnable> pendingRenewals = new ArrayDeque<>();

    private final List<LockObserver> all = new CopyOnWriteArrayList<>();
    private final TagNames names = new TagNames();

    public void add(LockObserver observer) {
        all.add(observer);
    }

    /** Makes a lock's name known before its first request, so that it keeps a tag of its own. */
    public void declare(String lockName) {
        names.declare(lockName);
    }

    String tag(String lockName) {
        return names.tag(lockName);
    }

    /** Returns null if nobody listens. */
    public @Nullable Report begin(String lockName, String backend, String key) {
        if (all.isEmpty()) {
            return null;
        }
        String name = names.tag(lockName);
        List<LockObserver.Attempt> attempts = new ArrayList<>(all.size());
        tell(all, observer -> attempts.add(observer.begin(name, backend, key)));
        return new Report(attempts);
    }

    void renewing(StoreClient store, int count, CompletionStage<List<Renewal>> answers) {
        if (!all.isEmpty()) {
            Stages.within(StoreClient.TIMEOUT, store.scheduler(), answers)
                    .exceptionally(failure -> Collections.nCopies(count, new Renewal.Unknown()))
                    .thenAccept(each -> tellInTurn(
                            store.scheduler(),
                            () -> tell(
                                    all,
                                    observer -> each.forEach(answer ->
                                            observer.renewed(store.backend().name(), answer)))));
        }
    }

    /** An observer that is stuck takes one thread, and misses some renewals. */
    private synchronized void tellInTurn(Scheduler scheduler, Runnable news) {
        if (pendingRenewals.size() < MAX_PENDING_RENEWALS && pendingRenewals.add(news) && pendingRenewals.size() == 1) {
            scheduler.dispatch(() -> {
                for (Runnable next = news; next != null; next = nextRenewals()) {
                    next.run();
                }
            });
        }
    }

    private synchronized @Nullable Runnable nextRenewals() {
        pendingRenewals.remove();
        return pendingRenewals.peek();
    }

    private static <T> void tell(List<T> listeners, Consumer<T> news) {
        for (T listener : listeners) {
            try {
                news.accept(listener);
            } catch (RuntimeException | Error e) {
                log.warn("A lock observer failed", e);
            }
        }
    }

    /** What the observers hear of one request. Its events race, so it passes on only those that come in order. */
    public static final class Report {

        private final List<LockObserver.Attempt> attempts;
        private volatile boolean granted;
        private volatile @Nullable Supplier<LockException> refusal;
        private boolean held;
        private boolean done;

        private Report(List<LockObserver.Attempt> attempts) {
            this.attempts = attempts;
        }

        /** Only notes it, so any thread may call this. */
        public void refused(Supplier<LockException> why) {
            refusal = why;
        }

        /** Only notes it, so any thread may call this. */
        public void acquired() {
            granted = true;
        }

        /** Tells the observers how the wait has ended, if it has. */
        public synchronized void tellOutcome() {
            Supplier<LockException> why = refusal;
            if (!done && why != null) {
                done = true;
                LockException failure = why.get();
                tell(attempts, attempt -> attempt.refused(failure));
            } else if (!done && granted && !held) {
                held = true;
                tell(attempts, LockObserver.Attempt::acquired);
            }
        }

        /** Tells the observers that the hold has ended, or the wait if there has been none. */
        public synchronized void ended(boolean lost) {
            tellOutcome();
            if (!done) {
                done = true;
                tell(attempts, held ? attempt -> attempt.ended(lost) : attempt -> attempt.refused(null));
            }
        }
    }
}

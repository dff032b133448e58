package io.lockonce.lock.engine;

import io.lockonce.internal.BackgroundLogger;
import io.lockonce.internal.Scheduler;
import io.lockonce.internal.Stages;
import io.lockonce.internal.TagNames;
import io.lockonce.lock.LockException;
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
 * are none, a request costs one read here. */
final class Observers {

    private static final Logger log = BackgroundLogger.of(Observers.class);

    private static final int MAX_UNTOLD = 1_000;

    /** Batches of renewals. The first is being told. */
    private final Deque<Runnable> untold = new ArrayDeque<>();

    private final List<LockObserver> all = new CopyOnWriteArrayList<>();
    final TagNames names = new TagNames();

    void add(LockObserver observer) {
        all.add(observer);
    }

    /** Returns null if nobody listens. */
    @Nullable
    Report begin(ResolvedRequest resolved, String key) {
        if (all.isEmpty()) {
            return null;
        }
        String name = names.tag(resolved.name());
        List<LockObserver.Attempt> attempts = new ArrayList<>(all.size());
        tell(
                all,
                observer -> attempts.add(
                        observer.begin(name, resolved.driver().backend.name(), key)));
        return new Report(attempts);
    }

    void renewing(BackendDriver driver, int count, CompletionStage<List<Renewal>> answers) {
        if (!all.isEmpty()) {
            Stages.within(BackendDriver.STORE_TIMEOUT, driver.scheduler, answers)
                    .exceptionally(failure -> Collections.nCopies(count, new Renewal.Unknown()))
                    .thenAccept(each -> tellInTurn(
                            driver.scheduler,
                            () -> tell(
                                    all,
                                    observer ->
                                            each.forEach(answer -> observer.renewed(driver.backend.name(), answer)))));
        }
    }

    /** An observer that is stuck takes one thread, and misses some renewals. */
    private synchronized void tellInTurn(Scheduler scheduler, Runnable news) {
        if (untold.size() < MAX_UNTOLD && untold.add(news) && untold.size() == 1) {
            scheduler.dispatch(() -> {
                for (Runnable next = news; next != null; next = nextUntold()) {
                    next.run();
                }
            });
        }
    }

    private synchronized @Nullable Runnable nextUntold() {
        untold.remove();
        return untold.peek();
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
    static final class Report {

        private final List<LockObserver.Attempt> attempts;
        private volatile boolean granted;
        private volatile @Nullable Supplier<LockException> refusal;
        private boolean held;
        private boolean done;

        private Report(List<LockObserver.Attempt> attempts) {
            this.attempts = attempts;
        }

        /** Only notes it, so any thread may call this. */
        void refused(Supplier<LockException> why) {
            refusal = why;
        }

        /** Only notes it, so any thread may call this. */
        void acquired() {
            granted = true;
        }

        /** Tells the observers how the wait has ended, if it has. */
        synchronized void tellOutcome() {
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
        synchronized void ended(boolean lost) {
            tellOutcome();
            if (!done) {
                done = true;
                tell(attempts, held ? attempt -> attempt.ended(lost) : attempt -> attempt.refused(null));
            }
        }
    }
}

package io.lockonce.lock.engine;

import io.lockonce.internal.Stages;
import io.lockonce.internal.TagNames;
import io.lockonce.lock.LockException;
import io.lockonce.lock.spi.LockObserver;
import io.lockonce.lock.spi.Renewal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An engine's observers. While there are none, a request costs one read here. */
final class Observers {

    private static final Logger log = LoggerFactory.getLogger(Observers.class);

    private final List<LockObserver> all = new CopyOnWriteArrayList<>();
    final TagNames names = new TagNames();

    void add(LockObserver observer) {
        all.add(observer);
    }

    /** Returns null if nobody listens. */
    @Nullable
    Report begin(Terms terms, String key) {
        if (all.isEmpty()) {
            return null;
        }
        String name = names.tag(terms.name());
        List<LockObserver.Attempt> attempts = new ArrayList<>(all.size());
        tell(
                all,
                observer ->
                        attempts.add(observer.begin(name, terms.driver().backend.name(), key)));
        return new Report(attempts);
    }

    void renewing(BackendDriver driver, int count, CompletionStage<List<Renewal>> answers) {
        if (!all.isEmpty()) {
            Stages.within(BackendDriver.STORE_TIMEOUT, driver.scheduler, answers)
                    .exceptionally(failure -> Collections.nCopies(count, new Renewal.Unknown()))
                    .thenAccept(each -> tell(
                            all, observer -> each.forEach(answer -> observer.renewed(driver.backend.name(), answer))));
        }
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
        private boolean held;
        private boolean done;

        private Report(List<LockObserver.Attempt> attempts) {
            this.attempts = attempts;
        }

        synchronized void refused(Supplier<LockException> why) {
            if (!done) {
                done = true;
                LockException failure = why.get();
                tell(attempts, attempt -> attempt.refused(failure));
            }
        }

        synchronized void acquired() {
            if (!done) {
                held = true;
                tell(attempts, LockObserver.Attempt::acquired);
            }
        }

        /** Ends the hold, or the wait if there has been none. */
        synchronized void ended(boolean lost) {
            if (!done) {
                done = true;
                tell(attempts, held ? attempt -> attempt.ended(lost) : attempt -> attempt.refused(null));
            }
        }
    }
}

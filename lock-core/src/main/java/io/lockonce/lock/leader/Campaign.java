package io.lockonce.lock.leader;

import io.lockonce.internal.Daemons;
import io.lockonce.internal.Keys;
import io.lockonce.internal.Stages;
import io.lockonce.lock.AsyncLockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.LockTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stands for one role from a start until a stop: it waits for the role's lock, serves a term, and waits again. */
final class Campaign {

    private static final Logger log = LoggerFactory.getLogger(Campaign.class);
    private static final ThreadFactory THREADS = Daemons.named("lockonce-campaign");

    /** Lets a rival go first after a resignation, and keeps a failure from repeating in a tight loop. */
    private static final Duration PAUSE = Duration.ofSeconds(1);

    private static final Duration WARN_AFTER = Duration.ofSeconds(30);

    /** Completes when the store has first answered, or has failed to. */
    final CompletableFuture<Void> firstTry = new CompletableFuture<>();

    /** Completes when it has stopped, and holds no lock. */
    final CompletableFuture<Void> over = new CompletableFuture<>();

    private final LockTemplate locks;
    private final String role;
    private final LockRequest request;
    private final CompletableFuture<Void> stopping = new CompletableFuture<>();

    // Guarded by this.
    private final List<LeaderCandidate> candidates;
    private @Nullable CompletableFuture<AsyncLockHandle> pending;
    private volatile @Nullable Term term;

    /** Only the campaign's thread touches it. */
    private boolean failing;

    Campaign(LockTemplate locks, String role, List<LeaderCandidate> candidates) {
        this.locks = locks;
        this.role = role;
        this.candidates = new ArrayList<>(candidates);
        request = LockRequest.of(LeaderElection.keyOf(role)).name(LeaderElection.LOCK_NAME);
    }

    /** It stands once {@code earlier} is complete, so that a candidate is never in two terms at once. */
    void start(CompletableFuture<Void> earlier) {
        THREADS.newThread(() -> {
                    try {
                        earlier.join();
                        campaign();
                    } finally {
                        firstTry.complete(null);
                        over.complete(null);
                    }
                })
                .start();
    }

    synchronized void add(LeaderCandidate candidate) {
        candidates.add(candidate);
        if (term != null) {
            term.tell(candidate);
        }
    }

    Optional<Term> activeTerm() {
        return Optional.ofNullable(term).filter(Term::isActive);
    }

    synchronized void stop() {
        stopping.complete(null);
        if (pending != null) {
            pending.cancel(false);
        }
        if (term != null) {
            term.resign();
        }
    }

    private void campaign() {
        while (!stopping.isDone()) {
            boolean first = !firstTry.isDone();
            try {
                serve(acquire(first ? Duration.ZERO : LockRequest.FOREVER));
                pause();
            } catch (RuntimeException e) {
                firstTry.complete(null);
                Throwable cause = Stages.unwrap(e);
                if (!stopping.isDone() && !(first && cause instanceof LockTimeoutException)) {
                    report(cause);
                    pause();
                }
            }
        }
    }

    private AsyncLockHandle acquire(Duration wait) {
        CompletableFuture<AsyncLockHandle> asked = locks.acquireAsync(request.waitTime(wait));
        synchronized (this) {
            pending = asked;
            if (stopping.isDone()) {
                asked.cancel(false);
            }
        }
        return asked.join();
    }

    private void serve(AsyncLockHandle lock) {
        failing = false;
        Term won = new Term(role, lock);
        try {
            lock.onLost(won::resign);
            begin(won);
            log.info("This instance leads role {}, with token {}", Keys.quote(role), won.fencingToken());
            won.ended().join();
        } finally {
            won.resign();
            while (!completesWithin(WARN_AFTER, won.finished())) {
                // Only a stop ends this thread, and a stray interrupt would make this loop spin.
                Thread.interrupted();
                log.warn("The term of role {} has ended, but its work has not stopped yet", Keys.quote(role));
            }
            // A loss has been logged, and has ended the term.
            lock.closeAsync().exceptionally(lost -> null).toCompletableFuture().join();
            log.info("This instance no longer leads role {}", Keys.quote(role));
        }
    }

    private synchronized void begin(Term won) {
        if (stopping.isDone()) {
            won.resign();
        }
        candidates.forEach(won::tell);
        term = won;
        firstTry.complete(null);
    }

    private void report(Throwable failure) {
        if (!failing) {
            log.warn(
                    "This instance cannot stand for role {}, and keeps trying: {}",
                    Keys.quote(role),
                    failure.toString());
        }
        failing = true;
    }

    private void pause() {
        Thread.interrupted();
        completesWithin(PAUSE, stopping);
    }

    static boolean completesWithin(Duration time, CompletableFuture<?> step) {
        try {
            step.get(time.toNanos(), TimeUnit.NANOSECONDS);
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        } catch (ExecutionException | TimeoutException e) {
            return false;
        }
    }
}

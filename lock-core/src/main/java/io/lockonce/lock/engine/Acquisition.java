package io.lockonce.lock.engine;

import io.lockonce.internal.BackgroundLogger;
import io.lockonce.internal.Keys;
import io.lockonce.internal.LocalQueue;
import io.lockonce.internal.Scheduler;
import io.lockonce.internal.Stages;
import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.LockException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.Claim;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * One claim's way from the local queue, through the store, to its release.
 *
 * <p>Callers, timers, replies and wake-ups all race here, so each is an event that changes the state under this
 * object's monitor and acts on the change after leaving it: a backend may answer on the calling thread, and may signal
 * other acquisitions while it does. The price is that a request can leave after the claim has ended. That is harmless,
 * because every reply to an ended claim is answered with a cancel.
 */
final class Acquisition {

    private enum State {
        IN_LINE,
        ASKING,
        HELD,
        /** Given up at shutdown, with an entry in the store that nothing may remove before its time. */
        LAPSING,
        ENDED
    }

    private static final Logger log = BackgroundLogger.of(Acquisition.class);
    private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(300);
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private static final CompletableFuture<@Nullable Supplier<LockException>> ENTERED =
            CompletableFuture.completedFuture(null);

    private final BackendDriver driver;
    private final Claim claim;
    private final ResolvedRequest resolved;
    private final Duration wait;

    /** Null for entry. A failure is made by the waiting thread, so that it has the caller's stack trace. */
    private volatile CompletableFuture<@Nullable Supplier<LockException>> outcome = new CompletableFuture<>();

    /** Completes when the first question has been answered, has failed, or has been abandoned. */
    private volatile CompletableFuture<?> firstAnswer = new CompletableFuture<>();

    private volatile State state = State.IN_LINE;

    /** Whether the store is asked just once, without a place in its queue. */
    private volatile boolean once;

    private Scheduler.Task deadlineTimer = Scheduler.Task.NONE;
    private Scheduler.Task askTimer = Scheduler.Task.NONE;
    private int asks;
    private int answers;
    private boolean inFlight;
    private boolean woken;
    private @Nullable String revoked;
    private volatile @Nullable Throwable storeFailure;
    private volatile @Nullable String rival;
    private volatile @Nullable StoreLease storeLease;
    private volatile @Nullable AcquiredKeys acquired;
    private volatile long token;

    Acquisition(ResolvedRequest resolved, String key, Duration wait) {
        this.resolved = resolved;
        this.wait = wait;
        driver = resolved.driver();
        claim = resolved.claim(key);

        once = wait.isZero();
    }

    void begin() {
        long begunAt = driver.scheduler.nanoTime();
        int maxWaiters = driver.settings.maxWaiters();
        LocalQueue.Place place = driver.waitQueues.join(this, wait.isZero() ? 0 : maxWaiters);
        if (state == State.ENDED) {
            // Closed before it began, and so before it was in the queue.
            driver.nextWaiter.leave(this);
            return;
        }
        // Read after joining: a drain either finds this claim in the queue or is seen here.
        if (driver.isDraining()) {
            refuseForShutdown();
        } else if (place != LocalQueue.Place.REFUSED) {
            if (place == LocalQueue.Place.HEAD) {
                // No wait ends before its first answer, so a free lock needs no timer for the deadline.
                reachFront();
                firstAnswer.thenRun(() -> startDeadline(begunAt));
                return;
            }
            startDeadline(begunAt);
            if (claim.limit() == Claim.READER) {
                driver.waitQueues.due(claim.key()).forEach(Acquisition::reachFront);
            }
        } else if (wait.isZero()) {
            giveUp();
        } else {
            fail(() -> LockFailures.crowded(claim.key(), maxWaiters));
        }
    }

    /** Completes with null for entry, or with why there is none. It never completes if a close comes first. */
    CompletableFuture<@Nullable Supplier<LockException>> outcome() {
        return outcome;
    }

    boolean isInLine() {
        return state == State.IN_LINE;
    }

    Claim claim() {
        return claim;
    }

    long token() {
        return token;
    }

    /** Tells whether the store knows this acquisition by that name, which after a hand-off is a forerunner's. */
    boolean isKnownAs(String owner) {
        StoreLease current = storeLease;
        return (current == null ? claim : current.claim).owner().equals(owner);
    }

    StoreLease storeLease() {
        return Objects.requireNonNull(storeLease);
    }

    void announceLossTo(AcquiredKeys owner) {
        acquired = owner;
        if (storeLease().lease().lossReason() != null) {
            owner.announceLoss();
        }
    }

    private synchronized void startDeadline(long begunAt) {
        if (isWaiting() && !wait.isZero() && !wait.equals(LockRequest.FOREVER)) {
            deadlineTimer =
                    driver.scheduler.schedule(begunAt + wait.toNanos() - driver.scheduler.nanoTime(), this::giveUp);
        }
    }

    void reachFront() {
        synchronized (this) {
            if (state != State.IN_LINE) {
                return;
            }
            state = State.ASKING;
        }
        wake();
    }

    /** Asks the store now, or straight after the reply that is on its way, which may predate the reason to ask. */
    void wake() {
        int ask;
        synchronized (this) {
            if (state != State.ASKING) {
                return;
            }
            woken = inFlight;
            if (inFlight) {
                return;
            }
            inFlight = true;
            revoked = null;
            ask = ++asks;
            setAskTimer(BackendDriver.STORE_TIMEOUT.toNanos(), () -> unanswered(ask));
        }
        long sentAt = driver.scheduler.nanoTime();
        Stages.call(() -> driver.backend.acquire(claim, !once))
                .whenComplete((answer, failure) -> afterAnswer(replied(ask, sentAt, answer, failure)));
    }

    private void unanswered(int ask) {
        Runnable next;
        synchronized (this) {
            next = awaits(ask) ? failed(Stages.noAnswer(BackendDriver.STORE_TIMEOUT)) : () -> {};
        }
        afterAnswer(next);
    }

    private void afterAnswer(Runnable next) {
        firstAnswer.complete(null);
        next.run();
    }

    private synchronized Runnable replied(
            int ask, long sentAt, @Nullable AcquireOutcome answer, @Nullable Throwable failure) {
        if (state == State.ENDED) {
            return () -> driver.releaser.release(claim, true);
        }
        if (failure == null) {
            answers++;
        }
        if (!awaits(ask)) {
            return () -> {};
        }
        if (failure != null) {
            return failed(Stages.unwrap(failure));
        }
        if (answer instanceof AcquireOutcome.Granted granted) {
            return granted(sentAt, granted);
        }
        rival = answer instanceof AcquireOutcome.Taken taken ? taken.holder() : null;
        storeFailure = null;
        return askAgainIn(woken ? 0 : POLL_NANOS);
    }

    private Runnable granted(long sentAt, AcquireOutcome.Granted granted) {
        if (revoked != null) {
            return failed(new LockException("The grant was lost before it arrived: " + revoked, null));
        }
        Duration validity = resolved.minHold().isZero() ? granted.validity() : resolved.atMostLease(granted.validity());
        if (driver.scheduler.nanoTime() - sentAt > validity.toNanos() / 2) {
            return failed(new TimeoutException("The grant took more than half of its lease to arrive"));
        }
        if (granted.token() <= 0 || granted.token() > Long.MAX_VALUE / StoreLease.TOKENS) {
            return failed(new LockBackendException("Fencing token " + granted.token() + " is out of range", null));
        }
        if (claim.shares()) {
            driver.waitQueues.keepAside(this);
        }
        StoreLease won = new StoreLease(this, resolved, granted.token(), answers < asks);
        startHolding(won, won.begin(sentAt, validity));
        return () -> {
            if (claim.shares()) {
                driver.nextWaiter.stepOut(this);
            }
            enter();
        };
    }

    /** Lets go of the futures too, since a JVM may hold many locks. */
    void enter() {
        firstAnswer.complete(null);
        outcome.complete(null);
        firstAnswer = ENTERED;
        outcome = ENTERED;
    }

    private void startHolding(StoreLease won, long ownToken) {
        token = ownToken;
        storeLease = won;
        state = State.HELD;
        storeFailure = null;
        rival = null;
        cancelTimers();
    }

    synchronized boolean inherit(StoreLease passed) {
        long next = isInLine() ? passed.passTo(this) : 0;
        if (next != 0) {
            startHolding(passed, next);
        }
        return next != 0;
    }

    private Runnable failed(Throwable failure) {
        storeFailure = failure;
        return askAgainIn(RETRY_NANOS);
    }

    private Runnable askAgainIn(long nanos) {
        inFlight = false;
        if (once || storeFailure instanceof LockBackendException) {
            return this::giveUp;
        }
        setAskTimer(nanos, this::wake);
        return () -> {};
    }

    /**
     * Ends the wait, but not before the head of the queue has heard from the store once. However short the wait, a free
     * lock is then taken, and a failing store does not look like a taken lock, at any place in the queue.
     */
    private void giveUp() {
        Acquisition head = driver.waitQueues.head(claim.key());
        if (claim.shares() && (head == null || head.claim.shares()) && askOutOfTurn()) {
            return;
        }
        Acquisition witness = isInLine() ? head : this;
        if (witness == null) {
            timeOut(null, null);
        } else {
            witness.firstAnswer.thenRun(() -> timeOut(witness.storeFailure, witness.holder()));
        }
    }

    /** That others who share are ahead in the queue does not show that the lock is taken. Only the store can tell. */
    private boolean askOutOfTurn() {
        synchronized (this) {
            if (!isInLine()) {
                return false;
            }
            state = State.ASKING;
            once = true;
            driver.waitQueues.keepAside(this);
        }
        if (driver.isDraining()) {
            refuseForShutdown();
        }
        wake();
        return true;
    }

    /** Returns the store's name for whoever has the key, so far as this claim knows. */
    private @Nullable String holder() {
        StoreLease own = storeLease;
        return own == null ? rival : own.claim.owner();
    }

    private void timeOut(@Nullable Throwable failure, @Nullable String holder) {
        fail(() -> failure == null
                ? LockFailures.timedOut(resolved, claim.key(), holder)
                : LockFailures.storeFailed(resolved, claim.key(), failure));
    }

    void refuseForShutdown() {
        fail(() -> LockFailures.shuttingDown(claim.key()));
    }

    private void fail(Supplier<LockException> failure) {
        Supplier<CompletableFuture<Void>> cleanUp;
        synchronized (this) {
            if (!isWaiting()) {
                return;
            }
            cleanUp = end();
        }
        var unused = cleanUp.get();
        outcome.complete(failure);
    }

    /** Ends the claim. For a holder, completes when the store has answered or run out of time. */
    CompletableFuture<Void> close() {
        return close(false);
    }

    private CompletableFuture<Void> close(boolean lapsed) {
        Supplier<CompletableFuture<Void>> cleanUp;
        synchronized (this) {
            if (state == State.ENDED || (state == State.LAPSING && !lapsed)) {
                return CompletableFuture.completedFuture(null);
            }
            cleanUp = end();
        }
        return cleanUp.get();
    }

    private Supplier<CompletableFuture<Void>> end() {
        boolean held = !isWaiting();
        boolean doubtful = answers < asks;
        boolean inStore = doubtful || (asks > 0 && (!once || storeFailure != null));
        state = State.ENDED;
        cancelTimers();
        if (held) {
            return () -> driver.nextWaiter.passOnOrRelease(this);
        }
        return () -> {
            if (inStore) {
                driver.releaser.release(claim, doubtful);
            }
            driver.nextWaiter.leave(this);
            firstAnswer.complete(null);
            return CompletableFuture.completedFuture(null);
        };
    }

    /** Takes the backend's word that the store's claim is gone, whoever holds it by now. */
    void revoke(String reason) {
        StoreLease current;
        synchronized (this) {
            // A backend's signal can overtake the grant that it takes back.
            revoked = reason;
            current = storeLease;
        }
        if (current != null) {
            current.lease().lose(reason);
        }
    }

    /** Takes the lock from this holder, unless it has passed it on. */
    void lose(String reason) {
        storeLease().lose(this, reason);
    }

    /** What is left in the store keeps rivals out while the work winds down, but no longer than a lease would. */
    void leaseLost(String reason, Duration validity) {
        AcquiredKeys owner = acquired;
        if (owner != null) {
            owner.announceLoss();
        }
        synchronized (this) {
            if (state != State.ENDED) {
                setAskTimer(validity.toNanos(), () -> close(true));
            }
        }
        driver.nextWaiter.leave(this);
        log.warn("Lock {} was lost: {}", Keys.quote(claim.key()), reason);
    }

    void closeIfOrphaned() {
        if (resolved.isOrphaned()) {
            lose("its thread ended without closing the handle");
            close();
        }
    }

    /** The work may still be running, so the store's entry must stay until it lapses. */
    void leaveToLapse() {
        synchronized (this) {
            if (state != State.HELD) {
                return;
            }
            state = State.LAPSING;
        }
        lose("the work outlasted lockonce.lock.shutdown-grace");
    }

    private boolean isWaiting() {
        return state == State.IN_LINE || state == State.ASKING;
    }

    private boolean awaits(int ask) {
        return state == State.ASKING && inFlight && ask == asks;
    }

    private void cancelTimers() {
        deadlineTimer.cancel();
        askTimer.cancel();
        deadlineTimer = Scheduler.Task.NONE;
        askTimer = Scheduler.Task.NONE;
    }

    private void setAskTimer(long nanos, Runnable task) {
        askTimer.cancel();
        askTimer = driver.scheduler.schedule(nanos, task);
    }
}

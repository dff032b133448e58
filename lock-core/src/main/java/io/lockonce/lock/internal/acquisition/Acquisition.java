package io.lockonce.lock.internal.acquisition;

import io.lockonce.internal.BackgroundLogger;
import io.lockonce.internal.Keys;
import io.lockonce.internal.Lease;
import io.lockonce.internal.LocalQueue;
import io.lockonce.internal.Scheduler;
import io.lockonce.lock.LockException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.internal.lease.StoreLease;
import io.lockonce.lock.internal.queue.WaitQueues;
import io.lockonce.lock.internal.request.LockFailures;
import io.lockonce.lock.internal.request.ResolvedRequest;
import io.lockonce.lock.internal.store.Grant;
import io.lockonce.lock.internal.store.StoreClient;
import io.lockonce.lock.internal.store.StoreRequest;
import io.lockonce.lock.spi.Claim;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.ObjLongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * The states of a request for one key, and every transition between them.
 *
 * <pre>
 * from            to       when                                         method
 * QUEUED          ASKING   it reaches the front of the JVM's queue      reachFront
 * QUEUED          ASKING   it shares, and its time is up: one last try  askOutOfTurn
 * ASKING          HELD     the store grants it                          granted
 * QUEUED          HELD     the holder ahead hands its lease off         takeOver
 * QUEUED, ASKING  ENDED    its time is up, or it is refused             fail
 * HELD            LAPSING  the work outlasts a shutdown                 leaveToLapse
 * any             ENDED    it is closed, or its lost lease has lapsed   close
 * </pre>
 *
 * <p><b>Threads.</b> Any thread may cause any transition: a caller's, the timer's or a store's. So a transition changes
 * the state under this object's monitor, and acts on the change only after leaving it. Nothing here blocks or runs a
 * user's code; only the ownership package does, on the caller's thread or a callback thread. Monitors are taken in one
 * order: an acquisition's, then its {@link StoreRequest}'s or {@link StoreLease}'s.
 */
public final class Acquisition implements WaitQueues.Waiter, StoreRequest.Listener, StoreLease.Holder {

    private enum State {
        QUEUED,
        ASKING,
        HELD,
        /** Lost at shutdown. The work may still run, so the store must keep the lock until its lease ends. */
        LAPSING,
        ENDED
    }

    private static final Logger log = BackgroundLogger.of(Acquisition.class);
    private static final CompletableFuture<@Nullable Supplier<LockException>> DONE =
            CompletableFuture.completedFuture(null);

    private final BackendDriver driver;
    private final WaitQueues<Acquisition> queues;
    private final StoreClient store;
    private final ResolvedRequest resolved;
    private final Claim claim;
    private final Duration wait;

    private volatile State state = State.QUEUED;
    private volatile CompletableFuture<@Nullable Supplier<LockException>> outcome = new CompletableFuture<>();

    /** Completes when the first try at the store is over, or when there will be none. */
    private volatile CompletableFuture<?> firstTry = new CompletableFuture<>();

    private volatile @Nullable StoreRequest request;
    private volatile @Nullable StoreLease storeLease;
    private volatile @Nullable Runnable lossListener;
    private volatile long token;
    private volatile long begunAt;

    /** Ends the wait; or, after a loss, ends the claim when its lease has lapsed. */
    private Scheduler.Task timer = Scheduler.Task.NONE;

    Acquisition(BackendDriver driver, ResolvedRequest resolved, Claim claim, Duration wait) {
        this.driver = driver;
        queues = driver.queues;
        store = driver.store();
        this.resolved = resolved;
        this.claim = claim;
        this.wait = wait;
    }

    // Waiting

    public void begin() {
        begunAt = store.scheduler().nanoTime();
        LocalQueue.Place place = queues.join(this, !wait.isZero());
        if (state == State.ENDED) {
            // It was closed before it had a place to leave.
            queues.leave(this);
        } else if (driver.isDraining()) {
            // Read after joining, so that a drain either finds this in the queue or is seen here.
            refuseForShutdown();
        } else if (place == LocalQueue.Place.HEAD) {
            // No wait ends before its first try, so a free lock needs no timer.
            reachFront();
            firstTry.thenRun(this::startDeadline);
        } else if (place == LocalQueue.Place.BEHIND) {
            startDeadline();
            if (claim.limit() == Claim.READER) {
                queues.due(claim.key()).forEach(Acquisition::reachFront);
            }
        } else if (wait.isZero()) {
            giveUp();
        } else {
            fail(() -> LockFailures.crowded(claim.key(), queues.maxWaiters()));
        }
    }

    private synchronized void startDeadline() {
        if (isWaiting() && !wait.isZero() && !wait.equals(LockRequest.FOREVER)) {
            setTimer(nanosLeft(), this::giveUp);
        }
    }

    @Override
    public long nanosLeft() {
        return wait.equals(LockRequest.FOREVER)
                ? Long.MAX_VALUE
                : begunAt + wait.toNanos() - store.scheduler().nanoTime();
    }

    @Override
    public void reachFront() {
        synchronized (this) {
            if (!isQueued()) {
                return;
            }
            startAsking(wait.isZero());
        }
        wake();
    }

    /** That others who share are ahead in the queue does not show that the lock is taken. Only the store can tell. */
    private boolean askOutOfTurn() {
        synchronized (this) {
            if (!isQueued()) {
                return false;
            }
            startAsking(true);
            queues.trackOutside(this);
        }
        if (driver.isDraining()) {
            refuseForShutdown();
        }
        wake();
        return true;
    }

    private void startAsking(boolean once) {
        request = new StoreRequest(store, resolved, claim, once, this);
        state = State.ASKING;
    }

    /** Asks the store, if it is this claim's turn. */
    void wake() {
        StoreRequest asking = request;
        if (asking != null) {
            asking.send();
        }
    }

    @Override
    public void notGranted(boolean lastTry) {
        firstTry.complete(null);
        if (lastTry) {
            giveUp();
        }
    }

    /**
     * Ends the wait, but not before the head of the queue has tried the store once. However short the wait, a free lock
     * is then taken, and a failing store does not look like a taken lock, at any place in the queue.
     */
    private void giveUp() {
        Acquisition head = queues.head(claim.key());
        if (claim.shares() && (head == null || head.claim.shares()) && askOutOfTurn()) {
            return;
        }
        Acquisition asker = isQueued() ? head : this;
        if (asker == null) {
            timeOut(this);
        } else {
            asker.firstTry.thenRun(() -> timeOut(asker));
        }
    }

    private void timeOut(Acquisition asker) {
        StoreRequest asked = asker.request;
        StoreLease held = asker.storeLease;
        Throwable failure = held != null || asked == null ? null : asked.failure();
        String holder = held != null ? held.claim().owner() : asked == null ? null : asked.rival();
        fail(() -> failure == null
                ? LockFailures.timedOut(resolved, claim.key(), holder)
                : LockFailures.storeFailed(store.backend(), claim.key(), failure));
    }

    void refuseForShutdown() {
        fail(() -> LockFailures.shuttingDown(claim.key()));
    }

    // Holding

    @Override
    public void granted(Grant grant) {
        String revocation;
        synchronized (this) {
            if (state != State.ASKING) {
                // It has just ended, and abandoning the request has released the grant.
                return;
            }
            if (claim.shares()) {
                queues.trackOutside(this);
            }
            startHolding(driver.renewer.keep(grant, resolved, this), grant.token());
            revocation = Objects.requireNonNull(request).revocation();
        }
        if (revocation != null) {
            lose(revocation);
        }
        if (claim.shares()) {
            queues.stepOut(this);
        }
        enter();
    }

    private synchronized boolean takeOver(StoreLease handed) {
        long next = isQueued() ? handed.handOff(this, claim) : 0;
        if (next != 0) {
            startHolding(handed, next);
        }
        return next != 0;
    }

    private void startHolding(StoreLease won, long ownToken) {
        token = ownToken;
        storeLease = won;
        state = State.HELD;
        cancelTimer();
    }

    /** Lets the caller in. The futures are dropped, since a JVM may hold many locks. */
    private void enter() {
        firstTry.complete(null);
        outcome.complete(null);
        firstTry = DONE;
        outcome = DONE;
    }

    /** Keeps the lock in the store for at least this long from now. */
    public void holdFor(Duration least) {
        storeLease().holdFor(this, least);
    }

    // Losing

    /** Runs the listener, which must not block, when the lease is lost or now if it has been; perhaps twice. */
    public void onLoss(Runnable listener) {
        lossListener = listener;
        if (lease().lossReason() != null) {
            listener.run();
        }
    }

    /** Takes the lock from this holder, unless it has handed it off. */
    public void lose(String reason) {
        storeLease().lose(this, reason);
    }

    /** The backend reports that the store has dropped the claim, whoever holds its lease by now. */
    void revoke(String reason) {
        StoreLease current;
        synchronized (this) {
            current = storeLease;
            if (request != null) {
                request.revoke(reason);
            }
        }
        if (current != null) {
            current.lease().lose(reason);
        }
    }

    /** What is left in the store keeps rivals out while the work winds down, but no longer than a lease would. */
    @Override
    public void leaseLost(String reason, Duration validity) {
        Runnable listener = lossListener;
        if (listener != null) {
            listener.run();
        }
        synchronized (this) {
            if (state != State.ENDED) {
                setTimer(validity.toNanos(), () -> close(true));
            }
        }
        queues.leave(this);
        log.warn("Lock {} was lost: {}", Keys.quote(claim.key()), reason);
    }

    @Override
    public void beforeRenewal() {
        if (resolved.isOrphaned()) {
            lose("its thread ended without closing the handle");
            close();
        }
    }

    void leaveToLapse() {
        synchronized (this) {
            if (state != State.HELD) {
                return;
            }
            state = State.LAPSING;
        }
        lose("the work outlasted lockonce.lock.shutdown-grace");
    }

    // Ending

    private void fail(Supplier<LockException> failure) {
        synchronized (this) {
            if (!isWaiting()) {
                return;
            }
            end();
        }
        stopWaiting();
        outcome.complete(failure);
    }

    /** Ends the wait or the hold. For a holder, completes when the store has answered or run out of time. */
    public CompletableFuture<Void> close() {
        return close(false);
    }

    private CompletableFuture<Void> close(boolean lapsed) {
        synchronized (this) {
            if (state == State.ENDED || (state == State.LAPSING && !lapsed)) {
                return CompletableFuture.completedFuture(null);
            }
            end();
        }
        if (storeLease != null) {
            return handOffOrRelease();
        }
        stopWaiting();
        return CompletableFuture.completedFuture(null);
    }

    private void end() {
        state = State.ENDED;
        cancelTimer();
    }

    private void stopWaiting() {
        if (request != null) {
            request.abandon();
        }
        queues.leave(this);
        firstTry.complete(null);
    }

    private CompletableFuture<Void> handOffOrRelease() {
        if (request != null) {
            request.end();
        }
        StoreLease held = storeLease();
        Acquisition next = held.mayHandOff() ? queues.behind(this) : null;
        if (next != null && next.takeOver(held)) {
            queues.leave(this);
            queues.startNext(next::enter);
            return CompletableFuture.completedFuture(null);
        }
        return held.release().thenRun(() -> {
            if (claim.shares()) {
                queues.front(claim.key()).forEach(Acquisition::wake);
            }
            queues.leaveAfterRelease(this);
        });
    }

    // Reading

    /**
     * Completes with null once the key is held, or else with the failure, which the caller makes so that it has the
     * caller's stack trace. It never completes if a close comes first.
     */
    public CompletableFuture<@Nullable Supplier<LockException>> outcome() {
        return outcome;
    }

    @Override
    public Claim claim() {
        return claim;
    }

    /** Returns how far back in its queue the store last said this was, or 0 if it has not said. */
    public int turnsAhead() {
        StoreRequest asked = request;
        return asked == null ? 0 : asked.turnsAhead();
    }

    public long token() {
        return token;
    }

    public Lease lease() {
        return storeLease().lease();
    }

    @Override
    public boolean isQueued() {
        return state == State.QUEUED;
    }

    /** Tells whether the store knows this acquisition by that name, which after a hand-off is an earlier holder's. */
    boolean isKnownAs(String owner) {
        StoreLease current = storeLease;
        return (current == null ? claim : current.claim()).owner().equals(owner);
    }

    /** Reports the request's name and the age of its hold in nanoseconds, if it holds the key. */
    void reportHold(ObjLongConsumer<String> listener) {
        if (state == State.HELD) {
            listener.accept(
                    resolved.name(), store.scheduler().nanoTime() - storeLease().grantedAt());
        }
    }

    private boolean isWaiting() {
        return state == State.QUEUED || state == State.ASKING;
    }

    private StoreLease storeLease() {
        return Objects.requireNonNull(storeLease);
    }

    private void setTimer(long nanos, Runnable task) {
        timer.cancel();
        timer = store.scheduler().schedule(nanos, task);
    }

    private void cancelTimer() {
        timer.cancel();
        timer = Scheduler.Task.NONE;
    }
}

package io.lockonce.lock.internal.store;

import io.lockonce.internal.Scheduler;
import io.lockonce.internal.Stages;
import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.LockException;
import io.lockonce.lock.internal.request.ResolvedRequest;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.Claim;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Asks the store for one claim until it is granted: again at each wake-up, every 300 ms in case a wake-up is missed,
 * and 100 ms after a failure. A claim that is far back in the store's queue has no wake-up to miss, and asks only to
 * keep its place.
 *
 * <p>A backend may answer on the calling thread, so it is never called under this object's monitor. A request can
 * therefore leave just after {@link #end}. That is harmless, because every reply after the end is answered with a
 * cancel.
 */
public final class StoreRequest {

    /** Hears the outcome of each try, on any thread and under no monitor. */
    public interface Listener {

        void granted(Grant grant);

        /** The key is taken or the store has failed. {@code lastTry} says that it will not be asked again. */
        void notGranted(boolean lastTry);

        /** Returns what is left of the wait. It is called under a monitor, and must take none. */
        long nanosLeft();
    }

    private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(300);
    private static final long POLL_NANOS_A_TURN = TimeUnit.MILLISECONDS.toNanos(100);

    /** Redis keeps a free lock for the next waiter for one second, even if that has missed its wake-up. */
    private static final long LONGEST_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(600);

    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private static final AcquireOutcome.Taken NOT_ASKED = new AcquireOutcome.Taken();

    private final StoreClient store;
    private final ResolvedRequest resolved;
    private final Claim claim;
    private final boolean once;
    private final Listener listener;

    // Guarded by this.
    private Scheduler.Task timer = Scheduler.Task.NONE;
    private int sent;
    private int answered;
    private boolean inFlight;
    private boolean wokenInFlight;
    private boolean granted;
    private boolean ended;
    private @Nullable String revocation;

    private volatile @Nullable Throwable failure;
    private volatile AcquireOutcome.Taken refusal = NOT_ASKED;

    /** With {@code once}, the store is asked a single time, and the claim takes no place in the store's queue. */
    public StoreRequest(StoreClient store, ResolvedRequest resolved, Claim claim, boolean once, Listener listener) {
        this.store = store;
        this.resolved = resolved;
        this.claim = claim;
        this.once = once;
        this.listener = listener;
    }

    /** Asks now. If a reply is on its way, asks straight after it, since it may be older than the reason to ask. */
    public void send() {
        int number;
        synchronized (this) {
            if (granted || ended) {
                return;
            }
            wokenInFlight = inFlight;
            if (inFlight) {
                return;
            }
            inFlight = true;
            revocation = null;
            number = ++sent;
            setTimer(StoreClient.TIMEOUT.toNanos(), () -> onTimeout(number).run());
        }
        long sentAt = store.scheduler().nanoTime();
        Stages.call(() -> store.backend().acquire(claim, !once))
                .whenComplete((reply, thrown) ->
                        onReply(number, sentAt, reply, thrown).run());
    }

    // These return what is to be done once the monitor has been left.

    private synchronized Runnable onTimeout(int number) {
        return awaits(number) ? failed(Stages.noAnswer(StoreClient.TIMEOUT)) : () -> {};
    }

    private synchronized Runnable onReply(
            int number, long sentAt, @Nullable AcquireOutcome reply, @Nullable Throwable thrown) {
        if (ended) {
            return () -> store.releaser().release(claim, true);
        }
        if (thrown == null) {
            answered++;
        }
        if (!awaits(number)) {
            return () -> {};
        }
        if (thrown != null) {
            return failed(Stages.unwrap(thrown));
        }
        if (reply instanceof AcquireOutcome.Granted grant) {
            return onGrant(sentAt, grant);
        }
        refusal = reply instanceof AcquireOutcome.Taken taken ? taken : NOT_ASKED;
        failure = null;
        return sendAgainIn(wokenInFlight ? 0 : pollNanos());
    }

    /** Those ahead may all give up, so towards the end of its wait a claim asks as often as the first in line. */
    private long pollNanos() {
        long pause = Math.min(LONGEST_POLL_NANOS, turnsAhead() * POLL_NANOS_A_TURN);
        return Math.max(POLL_NANOS, Math.min(pause, listener.nanosLeft() / 4));
    }

    private Runnable onGrant(long sentAt, AcquireOutcome.Granted reply) {
        if (revocation != null) {
            return failed(new LockException("The grant was lost before it arrived: " + revocation, null));
        }
        Duration validity = resolved.minHold().isZero() ? reply.validity() : resolved.atMostLease(reply.validity());
        if (store.scheduler().nanoTime() - sentAt > validity.toNanos() / 2) {
            return failed(new TimeoutException("The grant took more than half of its lease to arrive"));
        }
        if (reply.token() <= 0 || reply.token() > Long.MAX_VALUE / Grant.TOKENS) {
            return failed(new LockBackendException("Fencing token " + reply.token() + " is out of range", null));
        }
        granted = true;
        inFlight = false;
        cancelTimer();
        Grant grant = new Grant(claim, reply.token() * Grant.TOKENS, sentAt, validity, answered < sent);
        return () -> listener.granted(grant);
    }

    private Runnable failed(Throwable cause) {
        failure = cause;
        return sendAgainIn(RETRY_NANOS);
    }

    private Runnable sendAgainIn(long nanos) {
        inFlight = false;
        boolean lastTry = once || failure instanceof LockBackendException;
        if (!lastTry) {
            setTimer(nanos, this::send);
        }
        return () -> listener.notGranted(lastTry);
    }

    /** Stops asking, and removes whatever the store may have of the claim: a place in its queue, or an unused grant. */
    public void abandon() {
        boolean doubtful;
        boolean inStore;
        synchronized (this) {
            end();
            doubtful = answered < sent;
            inStore = granted || doubtful || (sent > 0 && (!once || failure != null));
        }
        if (inStore) {
            store.releaser().release(claim, doubtful);
        }
    }

    /** Ends a request whose grant has been used, and is released through its lease. */
    public synchronized void end() {
        ended = true;
        cancelTimer();
    }

    /** Notes that the store has dropped the claim. That news can overtake the grant, which is then not believed. */
    public synchronized void revoke(String reason) {
        revocation = reason;
    }

    /** Returns why the store has dropped the claim since it was last asked, or null. */
    public synchronized @Nullable String revocation() {
        return revocation;
    }

    /** Returns why the latest try before any grant failed, or null if the store answered it. */
    public @Nullable Throwable failure() {
        return failure;
    }

    /** Returns the holder that the store last named. */
    public @Nullable String rival() {
        return refusal.holder();
    }

    /** Returns how far back in its queue the store last said the claim was. */
    public int turnsAhead() {
        return refusal.turnsAhead();
    }

    private boolean awaits(int number) {
        return !ended && inFlight && number == sent;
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

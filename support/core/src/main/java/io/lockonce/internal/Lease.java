package io.lockonce.internal;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The time for which a grant from a store can be trusted.
 *
 * <p>The store starts counting when a request arrives, which is no earlier than when it was sent. So a deadline
 * counted from the sending, less a margin for clock drift and a late timer, always passes before the store lets anyone
 * else in, however slow the reply was. The deadline does not depend on any reply arriving: a timer enforces it, and so
 * does every reader, in case the whole JVM was paused.
 */
public final class Lease {

    private static final long MAX_TIMER_MARGIN = TimeUnit.SECONDS.toNanos(1);
    private static final long MAX_UNANSWERED = TimeUnit.SECONDS.toNanos(1);
    private static final long MAX_RETRY_DELAY = TimeUnit.MILLISECONDS.toNanos(200);

    private final Scheduler scheduler;
    private final int renewalsPerLease;
    private final Consumer<Lease> onDue;
    private final Consumer<String> onLost;

    private volatile boolean ended;
    private volatile long deadline;
    private volatile @Nullable String lossReason;
    private long confirmedAt;
    private long interval;
    private Scheduler.Task timer = Scheduler.Task.NONE;

    Lease(Scheduler scheduler, int renewalsPerLease, Consumer<Lease> onDue, Consumer<String> onLost) {
        this.scheduler = scheduler;
        this.renewalsPerLease = renewalsPerLease;
        this.onDue = onDue;
        this.onLost = onLost;
    }

    /** Tells whether the lease is neither stopped nor lost. Once false, it stays false. */
    public boolean isValid() {
        if (!ended && scheduler.nanoTime() - deadline >= 0) {
            lose("the store did not confirm a renewal before the lease ran out");
        }
        return !ended;
    }

    /** Tells whether the lease is valid, and so lately confirmed that no renewal is due. */
    public synchronized boolean isFresh() {
        return !ended && scheduler.nanoTime() - confirmedAt < interval;
    }

    /** Returns why the lease was lost, or null if it is valid or was stopped in time. */
    public @Nullable String lossReason() {
        return isValid() ? null : lossReason;
    }

    /** Ends the lease as lost, unless it has ended already. */
    public void lose(String reason) {
        synchronized (this) {
            if (ended) {
                return;
            }
            lossReason = reason;
            stop();
        }
        onLost.accept(reason);
    }

    /** Ends renewal for good, without reporting a loss. */
    public synchronized void stop() {
        ended = true;
        timer.cancel();
    }

    synchronized void begin(long sentAt, Duration validity) {
        long nanos = validity.toNanos();
        long margin = Math.max(nanos / 100, Math.min(nanos / 10, MAX_TIMER_MARGIN));
        confirmedAt = sentAt;
        deadline = sentAt + nanos - margin;
        interval = nanos / renewalsPerLease;
        wakeAt(sentAt + interval);
    }

    void answered(long sentAt, LeaseAnswer answer) {
        if (answer instanceof LeaseAnswer.Gone) {
            lose("the store no longer has it, or its release was forced");
        } else if (isValid()) {
            synchronized (this) {
                if (ended || sentAt - confirmedAt <= 0) {
                    return;
                }
                if (answer instanceof LeaseAnswer.Extended extended) {
                    begin(sentAt, extended.validity());
                } else {
                    wakeAt(scheduler.nanoTime() + Math.min(interval / 4, MAX_RETRY_DELAY));
                }
            }
        }
    }

    private void wake() {
        if (!isValid()) {
            return;
        }
        synchronized (this) {
            if (ended) {
                return;
            }
            wakeAt(scheduler.nanoTime() + Math.min(interval / 2, MAX_UNANSWERED));
        }
        onDue.accept(this);
    }

    private void wakeAt(long time) {
        long now = scheduler.nanoTime();
        timer.cancel();
        timer = scheduler.schedule(Math.min(time - now, deadline - now), this::wake);
    }
}

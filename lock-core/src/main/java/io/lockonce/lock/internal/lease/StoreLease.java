package io.lockonce.lock.internal.lease;

import io.lockonce.internal.Lease;
import io.lockonce.internal.LeaseAnswer;
import io.lockonce.internal.Watchdog;
import io.lockonce.lock.internal.request.ResolvedRequest;
import io.lockonce.lock.internal.store.Grant;
import io.lockonce.lock.internal.store.StoreClient;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.Renewal;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A lease that the store has granted, until its release. For a few milliseconds it is handed from one waiter of this
 * JVM to the next without the store hearing of it. Then it is released, so that other JVMs get their turn.
 */
public final class StoreLease {

    /** Whoever has the lease now. It is called on any thread, under no monitor, and must not block. */
    public interface Holder {

        void beforeRenewal();

        /** {@code validity} is the longest that the store can still keep the lock. */
        void leaseLost(String reason, Duration validity);
    }

    private static final long HAND_OFF_NANOS = TimeUnit.MILLISECONDS.toNanos(8);

    private final StoreClient store;
    private final Grant grant;
    private final ResolvedRequest resolved;
    private final long grantedAt;
    private final AtomicInteger unconfirmedRenewals = new AtomicInteger();
    private volatile Holder holder;
    private volatile boolean hasMinHold;

    // Guarded by this.
    private @Nullable Lease lease;
    private long minHoldEndsAt;
    private long token;
    private boolean lost;

    StoreLease(StoreClient store, Grant grant, ResolvedRequest resolved, Holder first) {
        this.store = store;
        this.grant = grant;
        this.resolved = resolved;
        holder = first;
        token = grant.token();
        grantedAt = store.scheduler().nanoTime();
    }

    synchronized void start(Watchdog<StoreLease> watchdog) {
        lease = watchdog.watch(this, grant.sentAt(), grant.validity(), this::onLost);
    }

    /** Returns the claim that the store knows, which after a hand-off is an earlier holder's. */
    public Claim claim() {
        return grant.claim();
    }

    public Lease lease() {
        return Objects.requireNonNull(lease);
    }

    /** Returns when the store granted it, on the scheduler's clock. A hand-off comes at most 8 ms later. */
    public long grantedAt() {
        return grantedAt;
    }

    Holder holder() {
        return holder;
    }

    /** Tells whether a hand-off is still allowed, whoever is next. */
    public boolean mayHandOff() {
        return store.scheduler().nanoTime() - grantedAt < HAND_OFF_NANOS
                && !claim().shares()
                && !grant.doubtful()
                && !isLengthened()
                && store.backend().allowsHandOff()
                && lease().isFresh();
    }

    /** Makes the next waiter the holder and returns its token, or returns 0 if this lease does not suit its claim. */
    public synchronized long handOff(Holder next, Claim wanted) {
        if (lost
                || (token + 1) % Grant.TOKENS == 0
                || wanted.shares()
                || !wanted.lease().equals(claim().lease())) {
            return 0;
        }
        holder = next;
        return ++token;
    }

    private void onLost(String reason) {
        Holder last;
        synchronized (this) {
            lost = true;
            last = holder;
        }
        last.leaseLost(reason, grant.validity());
    }

    /** Does nothing if {@code who} has handed the lease off: its timer can fire just as it does. */
    public void lose(Holder who, String reason) {
        synchronized (this) {
            if (!holder.equals(who)) {
                return;
            }
            lost = true;
        }
        lease().lose(reason);
    }

    /** Keeps the lock in the store for at least this long from now, however soon the work ends. */
    public synchronized void holdFor(Holder who, Duration least) {
        if (holder.equals(who)) {
            if (least.compareTo(minHoldLeft()) >= 0) {
                minHoldEndsAt = store.scheduler().nanoTime() + least.toNanos();
            }
            hasMinHold = true;
        }
    }

    /** Rounds up to whole milliseconds, which is what stores count in. */
    private synchronized Duration minHoldLeft() {
        long nanos = hasMinHold ? minHoldEndsAt - store.scheduler().nanoTime() : 0;
        return nanos <= 0 ? Duration.ZERO : Duration.ofMillis((nanos + 999_999) / 1_000_000);
    }

    /** Returns the claim to renew. The store sees a minimum hold as a long lease. */
    Claim beginRenewal() {
        unconfirmedRenewals.incrementAndGet();
        Duration left = minHoldLeft();
        return claim().withLease(left.compareTo(resolved.lease()) > 0 ? left : resolved.lease());
    }

    LeaseAnswer endRenewal(Renewal answer) {
        if (answer instanceof Renewal.Extended extended) {
            unconfirmedRenewals.decrementAndGet();
            return new LeaseAnswer.Extended(
                    isLengthened() ? resolved.atMostLease(extended.validity()) : extended.validity());
        }
        return answer instanceof Renewal.Gone ? new LeaseAnswer.Gone() : new LeaseAnswer.Unknown();
    }

    private boolean isLengthened() {
        return hasMinHold || !resolved.minHold().isZero();
    }

    /** Completes when the store has answered or run out of time. */
    public CompletableFuture<Void> release() {
        lease().stop();
        Duration left = minHoldLeft();
        if (left.isZero()) {
            return store.releaser().release(claim(), grant.doubtful());
        }
        if (grant.doubtful() || unconfirmedRenewals.get() > 0) {
            // A request that is still on its way could put a whole lease in place of the minimum hold.
            store.scheduler().schedule(left.toNanos(), () -> store.releaser().release(claim(), grant.doubtful()));
        }
        return store.releaser().release(claim(), grant.doubtful(), this::minHoldLeft);
    }
}

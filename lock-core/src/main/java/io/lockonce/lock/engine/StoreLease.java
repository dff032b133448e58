package io.lockonce.lock.engine;

import io.lockonce.internal.Lease;
import io.lockonce.lock.spi.Claim;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A lease that the store has granted, until its release. For a few milliseconds it passes from one waiter of this JVM
 * to the next without the store hearing of it. Then it goes back, so that other JVMs get their turn.
 */
final class StoreLease {

    /** A store's token is scaled by this, which leaves room for the holders that follow each other under it. */
    static final long TOKENS = 1024;

    private static final long BUDGET_NANOS = TimeUnit.MILLISECONDS.toNanos(8);

    final Claim claim;

    private final ResolvedRequest resolved;
    private final long grantedAt;

    /** Whether an acquire for the claim may still be on its way to the store. */
    private final boolean doubtful;

    private final AtomicInteger unconfirmedRenewals = new AtomicInteger();
    private volatile Acquisition holder;
    private volatile @Nullable MinHold minHold;
    private @Nullable Lease lease;
    private long token;
    private boolean lost;

    StoreLease(Acquisition first, ResolvedRequest resolved, long storeToken, boolean doubtful) {
        this.resolved = resolved;
        this.doubtful = doubtful;
        holder = first;
        claim = first.claim();
        token = storeToken * TOKENS;
        grantedAt = resolved.driver().scheduler.nanoTime();
    }

    /** Starts renewal, and returns the first holder's token. */
    synchronized long begin(long sentAt, Duration validity) {
        lease = resolved.driver().watchdog.watch(this, sentAt, validity, why -> leaseLost(why, validity));
        return token;
    }

    Lease lease() {
        return Objects.requireNonNull(lease);
    }

    Acquisition holder() {
        return holder;
    }

    /** Tells whether the next waiter may have it, as far as this side goes. */
    boolean mayPass() {
        return resolved.driver().scheduler.nanoTime() - grantedAt < BUDGET_NANOS
                && !claim.shares()
                && !doubtful
                && !isLengthened()
                && resolved.driver().backend.allowsHandOff()
                && lease().isFresh();
    }

    /** Makes the heir the holder and returns its token, or returns 0 if it cannot be. */
    synchronized long passTo(Acquisition heir) {
        if (lost
                || (token + 1) % TOKENS == 0
                || heir.claim().shares()
                || !heir.claim().lease().equals(claim.lease())) {
            return 0;
        }
        holder = heir;
        return ++token;
    }

    private void leaseLost(String reason, Duration validity) {
        Acquisition last;
        synchronized (this) {
            lost = true;
            last = holder;
        }
        last.leaseLost(reason, validity);
    }

    /** A holder's timer can fire just as it hands over, and must not cost its heir the lock. */
    void lose(Acquisition who, String reason) {
        synchronized (this) {
            if (!holder.equals(who)) {
                return;
            }
            lost = true;
        }
        lease().lose(reason);
    }

    synchronized void keepFor(Acquisition who, Duration least) {
        if (!holder.equals(who)) {
            return;
        }
        MinHold kept = Objects.requireNonNullElseGet(minHold, () -> new MinHold(resolved.driver().scheduler));
        kept.extendTo(least);
        minHold = kept;
    }

    Claim renewal() {
        unconfirmedRenewals.incrementAndGet();
        MinHold kept = minHold;
        Duration left = kept == null ? Duration.ZERO : kept.left();
        return claim.withLease(left.compareTo(resolved.lease()) > 0 ? left : resolved.lease());
    }

    Duration trusted(Duration validity) {
        unconfirmedRenewals.decrementAndGet();
        return isLengthened() ? resolved.atMostLease(validity) : validity;
    }

    private boolean isLengthened() {
        return minHold != null || !resolved.minHold().isZero();
    }

    /** Completes when the store has answered or run out of time. */
    CompletableFuture<Void> release() {
        lease().stop();
        BackendDriver driver = resolved.driver();
        MinHold kept = minHold;
        if (kept != null && !kept.left().isZero() && (doubtful || unconfirmedRenewals.get() > 0)) {
            // A request that is still on its way could put a whole lease in place of the minimum hold.
            driver.scheduler.schedule(kept.left().toNanos(), () -> driver.releaser.release(claim, doubtful));
        }
        return driver.releaser.release(claim, doubtful, kept);
    }
}

package io.lockonce.lock.internal.keys;

import io.lockonce.internal.Keys;
import io.lockonce.internal.Scheduler;
import io.lockonce.internal.Stages;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.internal.acquisition.Acquisition;
import io.lockonce.lock.internal.acquisition.BackendDriver;
import io.lockonce.lock.internal.acquisition.Observers;
import io.lockonce.lock.internal.request.LockFailures;
import io.lockonce.lock.internal.request.ResolvedRequest;
import java.time.Duration;
import java.util.AbstractList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The keys that one request has acquired. They are released together, when the last of their users lets go. */
public final class AcquiredKeys {

    /** Hears of a loss, on any thread, and must not block. */
    public interface Watcher {
        void announceLoss();
    }

    private final BackendDriver driver;
    private final ResolvedRequest resolved;
    private final Observers.@Nullable Report observed;

    /** Sorted by key. */
    private final List<Acquisition> claims;

    /** Immutable while there is one at most, as there nearly always is. */
    private Set<Watcher> watchers = Set.of();

    private int users = 1;
    private boolean lost;
    private Scheduler.Task maxHold = Scheduler.Task.NONE;

    AcquiredKeys(
            BackendDriver driver,
            ResolvedRequest resolved,
            List<Acquisition> held,
            Observers.@Nullable Report observed) {
        this.driver = driver;
        this.resolved = resolved;
        this.observed = observed;
        claims = List.copyOf(held);
        claims.forEach(claim -> claim.onLoss(this::announceLoss));
    }

    public BackendDriver driver() {
        return driver;
    }

    public int limit() {
        return resolved.limit();
    }

    public List<String> keys() {
        return new AbstractList<>() {
            @Override
            public String get(int index) {
                return claims.get(index).claim().key();
            }

            @Override
            public int size() {
                return claims.size();
            }
        };
    }

    public @Nullable Acquisition of(String key) {
        int index = Collections.binarySearch(keys(), key);
        return index < 0 ? null : claims.get(index);
    }

    /** Throws unless whoever has these keys may also enter the key with that request. */
    public void checkCovers(String key, ResolvedRequest nested) {
        if (nested.limit() < resolved.limit()) {
            throw LockFailures.upgrade(key);
        }
        String held = resolved.aliasOf(key);
        if (nested.aliases().containsKey(key) && !nested.aliasOf(key).equals(held)) {
            throw LockFailures.otherAlias(key, held, nested.aliasOf(key));
        }
    }

    public @Nullable LockLostException loss(@Nullable Throwable cause) {
        for (Acquisition claim : claims) {
            String reason = claim.lease().lossReason();
            if (reason != null) {
                return new LockLostException(
                        claim.claim().key(),
                        "Lock " + Keys.quote(claim.claim().key()) + " was lost: " + reason + ".",
                        cause);
            }
        }
        return null;
    }

    public void checkHeld() {
        LockLostException loss = loss(null);
        if (loss != null) {
            throw loss;
        }
    }

    public boolean isHeld() {
        for (Acquisition claim : claims) {
            if (!claim.lease().isValid()) {
                return false;
            }
        }
        return true;
    }

    /** Tells the watcher when a key is lost, or now if one has been. */
    public void watch(Watcher watcher) {
        synchronized (this) {
            if (!lost) {
                if (watchers.isEmpty()) {
                    watchers = Set.of(watcher);
                } else {
                    mutableWatchers().add(watcher);
                }
                return;
            }
        }
        watcher.announceLoss();
    }

    public synchronized void unwatch(Watcher watcher) {
        mutableWatchers().remove(watcher);
    }

    private Set<Watcher> mutableWatchers() {
        if (!(watchers instanceof HashSet)) {
            watchers = new HashSet<>(watchers);
        }
        return watchers;
    }

    private void announceLoss() {
        Set<Watcher> told;
        synchronized (this) {
            lost = true;
            told = watchers;
            watchers = Set.of();
        }
        told.forEach(Watcher::announceLoss);
        if (observed != null) {
            driver.scheduler().dispatch(() -> observed.ended(true));
        }
    }

    public Scheduler.Task loseAfter(Duration limit) {
        String reason = "the work outlasted its maxHold of " + limit.toMillis() + " ms";
        return driver.scheduler().schedule(limit.toNanos(), () -> claims.forEach(claim -> claim.lose(reason)));
    }

    /** As {@link #loseAfter}, until the release, which a transaction can put off. */
    public synchronized void limitTo(Duration limit) {
        maxHold = loseAfter(limit);
    }

    /** Adds a user, unless the last has let go. */
    public synchronized boolean retain() {
        return users > 0 && ++users > 0;
    }

    public synchronized boolean hasOneUser() {
        return users == 1;
    }

    /** Completes, always normally, when the store has answered or run out of time; or at once, if a user is left. */
    public CompletableFuture<Void> release() {
        synchronized (this) {
            if (--users > 0) {
                return CompletableFuture.completedFuture(null);
            }
            maxHold.cancel();
        }
        if (observed == null) {
            return Stages.allOf(claims, Acquisition::close);
        }
        boolean wasLost = !isHeld();
        CompletableFuture<Void> released = Stages.allOf(claims, Acquisition::close);
        observed.ended(wasLost);
        return released;
    }
}

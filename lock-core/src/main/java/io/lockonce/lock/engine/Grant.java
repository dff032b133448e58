package io.lockonce.lock.engine;

import io.lockonce.internal.Keys;
import io.lockonce.internal.Scheduler;
import io.lockonce.lock.LockLostException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The keys that one request has won. They are released together, when the last of their users lets go. */
final class Grant {

    private final Terms terms;
    private final Map<String, Acquisition> byKey = new HashMap<>(2);
    private final Set<Runnable> watchers = new HashSet<>(2);
    private int users = 1;
    private boolean lost;
    private Scheduler.Task maxHold = Scheduler.Task.NONE;

    Grant(Terms terms, List<Acquisition> held) {
        this.terms = terms;
        held.forEach(claim -> byKey.put(claim.claim().key(), claim));
        held.forEach(claim -> claim.whenLost().thenRun(this::announceLoss));
    }

    BackendDriver driver() {
        return terms.driver();
    }

    int limit() {
        return terms.limit();
    }

    Set<String> keys() {
        return byKey.keySet();
    }

    @Nullable
    Acquisition of(String key) {
        return byKey.get(key);
    }

    /** Throws unless whoever has this grant may also enter the key on those terms. */
    void checkCovers(String key, Terms nested) {
        if (nested.limit() < terms.limit()) {
            throw Failures.upgrade(key);
        }
    }

    @Nullable
    LockLostException loss(@Nullable Throwable cause) {
        for (Acquisition claim : byKey.values()) {
            String reason = claim.lease().lossReason();
            if (reason != null) {
                return new LockLostException(
                        "Lock " + Keys.quote(claim.claim().key()) + " was lost: " + reason + ".", cause);
            }
        }
        return null;
    }

    void checkHeld() {
        LockLostException loss = loss(null);
        if (loss != null) {
            throw loss;
        }
    }

    boolean isHeld() {
        return byKey.values().stream().allMatch(claim -> claim.lease().isValid());
    }

    /** Tells the watcher, which must not block, when a key is lost or if one has been. */
    void watch(Runnable watcher) {
        synchronized (this) {
            if (!lost) {
                watchers.add(watcher);
                return;
            }
        }
        watcher.run();
    }

    synchronized void unwatch(Runnable watcher) {
        watchers.remove(watcher);
    }

    private void announceLoss() {
        List<Runnable> told;
        synchronized (this) {
            lost = true;
            told = List.copyOf(watchers);
            watchers.clear();
        }
        told.forEach(Runnable::run);
    }

    Scheduler.Task loseAfter(Duration limit) {
        String reason = "the work outlasted its maxHold of " + limit.toMillis() + " ms";
        return driver().scheduler.schedule(limit.toNanos(), () -> byKey.values().forEach(claim -> claim.lose(reason)));
    }

    /** As {@link #loseAfter}, until the release, which a transaction can put off. */
    synchronized void limitTo(Duration limit) {
        maxHold = loseAfter(limit);
    }

    /** Adds a user, unless the last has let go. */
    synchronized boolean retain() {
        return users > 0 && ++users > 0;
    }

    synchronized boolean hasOneUser() {
        return users == 1;
    }

    /** Completes, always normally, when the store has answered or run out of time; or at once, if a user is left. */
    CompletableFuture<Void> release() {
        synchronized (this) {
            if (--users > 0) {
                return CompletableFuture.completedFuture(null);
            }
            maxHold.cancel();
        }
        return Pursuit.closeAll(byKey.values());
    }
}

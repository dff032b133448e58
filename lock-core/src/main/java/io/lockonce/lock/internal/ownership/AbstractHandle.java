package io.lockonce.lock.internal.ownership;

import io.lockonce.internal.Keys;
import io.lockonce.internal.Scheduler;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.internal.acquisition.Acquisition;
import io.lockonce.lock.internal.keys.AcquiredKeys;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What all handles have: the acquired keys that cover a request, its hold limits, and its listeners. */
abstract class AbstractHandle implements LockHandle, AcquiredKeys.Watcher {

    /** A listener of the engine's own, which cannot block, and so need not wait behind users' listeners. */
    interface OwnListener extends Runnable {}

    /** Filled before the handle is given out. Some may have been won by an enclosing call. */
    List<AcquiredKeys> allAcquired = List.of();

    volatile boolean closed;

    private final List<String> keys;
    private final int segment;
    private final Scheduler scheduler;
    private List<Runnable> listeners = List.of();
    private List<Scheduler.Task> nestedLimits = List.of();
    private boolean lost;

    AbstractHandle(LockRequest request, Scheduler scheduler) {
        segment = request.segment().orElse(-1);
        this.scheduler = scheduler;
        keys = request.keys();
    }

    /** Appends to a list that stays small while it has one element, since a JVM may hold many locks. */
    static <T> List<T> plus(List<T> list, T element) {
        if (list.isEmpty()) {
            return List.of(element);
        }
        List<T> longer = list instanceof ArrayList ? list : new ArrayList<>(list);
        longer.add(element);
        return longer;
    }

    /** Starts the hold limits, as the work is about to. {@code won} is what this request acquired, if anything. */
    final synchronized void startLimits(LockRequest request, @Nullable AcquiredKeys won) {
        request.minHold().ifPresent(least -> keys.stream().map(this::claimOf).forEach(claim -> claim.holdFor(least)));
        request.maxHold().ifPresent(most -> {
            if (won != null) {
                won.limitTo(most);
            }
            nestedLimits = allAcquired.stream()
                    .filter(acquired -> !acquired.equals(won))
                    .map(acquired -> acquired.loseAfter(most))
                    .toList();
        });
    }

    final synchronized void stopLimits() {
        nestedLimits.forEach(Scheduler.Task::cancel);
    }

    @Override
    public final String key() {
        return keys.get(0);
    }

    @Override
    public final List<String> keys() {
        return keys;
    }

    @Override
    public final int segment() {
        if (segment < 0) {
            throw new IllegalStateException("Lock " + Keys.quote(key()) + " was not taken as one segment.");
        }
        return segment;
    }

    @Override
    public final long fencingToken() {
        if (keys.size() > 1) {
            throw new IllegalStateException(
                    "Each of these " + keys.size() + " keys has its own fencing token. Use fencingTokenOf(key).");
        }
        return claimOf(key()).token();
    }

    @Override
    public final long fencingTokenOf(String key) {
        if (Collections.binarySearch(keys, key) < 0) {
            throw new IllegalArgumentException(Keys.quote(key) + " is not among the keys of " + this + ".");
        }
        return claimOf(key).token();
    }

    private Acquisition claimOf(String key) {
        for (AcquiredKeys acquired : allAcquired) {
            Acquisition claim = acquired.of(key);
            if (claim != null) {
                return claim;
            }
        }
        throw new AssertionError("Every key of a handle has a grant");
    }

    @Override
    public final boolean isHeld() {
        return !closed && allAcquired.stream().allMatch(AcquiredKeys::isHeld);
    }

    final @Nullable LockLostException loss(@Nullable Throwable cause) {
        for (AcquiredKeys acquired : allAcquired) {
            LockLostException loss = acquired.loss(cause);
            if (loss != null) {
                return loss;
            }
        }
        return null;
    }

    @Override
    public final synchronized void onLost(Runnable listener) {
        listeners = plus(listeners, Objects.requireNonNull(listener, "listener"));
        if (lost) {
            announceLoss();
        }
    }

    @Override
    public final synchronized void announceLoss() {
        lost = true;
        for (Runnable listener : listeners) {
            if (listener instanceof OwnListener) {
                listener.run();
            } else {
                scheduler.dispatch(listener);
            }
        }
        listeners = List.of();
    }

    @Override
    public final String toString() {
        return "LockHandle " + Keys.quote(key());
    }
}

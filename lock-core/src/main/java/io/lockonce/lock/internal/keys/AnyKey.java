package io.lockonce.lock.internal.keys;

import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTimeoutException;
import io.lockonce.lock.internal.acquisition.Acquisition;
import io.lockonce.lock.internal.acquisition.BackendDriver;
import io.lockonce.lock.internal.request.ResolvedRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Takes whichever of some keys comes first. It tries those that nobody in this JVM wants, and then waits in the
 * shortest queue. One slow holder must not keep it from the other keys, so it joins ever more queues as time passes.
 * A long queue is not a slow one: if all of a crowd joined every queue, the store would have many times the work. So it
 * first allows some time for each waiter ahead of it, and allows that again while it moves up.
 */
public final class AnyKey extends PendingRequest {

    private static final long WIDEN_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long NANOS_A_TURN = TimeUnit.MILLISECONDS.toNanos(20);
    private static final long MOST_EXTRA_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long MOST_NANOS_IN_ONE_QUEUE = TimeUnit.SECONDS.toNanos(5);

    private final List<String> keys;
    private final AtomicInteger refused = new AtomicInteger();

    private AnyKey(BackendDriver driver, ResolvedRequest resolved, Collection<String> keys) {
        super(driver, resolved, keys.iterator().next());
        this.keys = new ArrayList<>(keys);
    }

    /** Other things being equal, it prefers the keys in the order given. */
    public static PendingRequest begin(BackendDriver driver, ResolvedRequest resolved, Collection<String> keys) {
        AnyKey pendingRequest = new AnyKey(driver, resolved, keys);
        pendingRequest.limitTime(pendingRequest.keys.get(0));
        pendingRequest.scan(
                pendingRequest.keys.stream()
                        .filter(key -> driver.queueLength(key) == 0)
                        .toList(),
                1);
        return pendingRequest;
    }

    private void scan(List<String> untried, int count) {
        if (untried.isEmpty()) {
            Map<String, Integer> lengths = new HashMap<>();
            keys.forEach(key -> lengths.put(key, driver.queueLength(key)));
            keys.sort(Comparator.comparing(lengths::get));
            await(0, 1);
            return;
        }
        List<Acquisition> batch = claim(untried.subList(0, Math.min(count, untried.size())), Duration.ZERO);
        batch.forEach(claim -> claim.outcome().thenAccept(failure -> {
            if (failure == null) {
                succeed(List.of(claim));
            }
        }));
        answered(batch).thenRun(() -> {
            if (batch.stream().allMatch(claim -> failureOf(claim) != null)) {
                scan(untried.subList(batch.size(), untried.size()), count * 2);
            }
        });
    }

    /** When the time is up, every key that is left gets a last try. */
    private void await(int from, int count) {
        if (hasEnded()) {
            return;
        }
        Duration left = timeLeft();
        int to = left.isZero() ? keys.size() : Math.min(keys.size(), from + count);
        List<Acquisition> claims = claim(keys.subList(from, to), left);
        for (Acquisition claim : claims) {
            claim.outcome().thenAccept(failure -> {
                if (failure == null) {
                    succeed(List.of(claim));
                } else if (refused.incrementAndGet() == keys.size()
                        || !(failure.get() instanceof LockTimeoutException)) {
                    fail(failure, false);
                }
            });
        }
        if (to < keys.size()) {
            Runnable widen = () -> await(to, count * 2);
            if (from == 0) {
                long patience = Math.min(MOST_NANOS_IN_ONE_QUEUE, claims.get(0).nanosLeft() / 4);
                whenStalled(claims.get(0), driver.scheduler().nanoTime() + patience, widen);
            } else {
                after(WIDEN_NANOS, widen);
            }
        }
    }

    /** Runs the step once the claim's queue stands still, or at about the deadline. */
    private void whenStalled(Acquisition claim, long deadline, Runnable step) {
        after(WIDEN_NANOS, () -> {
            int turns = claim.turnsAhead();
            long most = Math.min(
                    MOST_EXTRA_NANOS, Math.max(0, deadline - driver.scheduler().nanoTime()));
            after(Math.min(most, turns * NANOS_A_TURN), () -> {
                if (claim.turnsAhead() < turns && deadline - driver.scheduler().nanoTime() > 0) {
                    whenStalled(claim, deadline, step);
                } else {
                    step.run();
                }
            });
        });
    }

    private void after(long nanos, Runnable step) {
        Duration left = timeLeft();
        if (nanos == 0) {
            step.run();
        } else if (!hasEnded()) {
            driver.scheduler()
                    .schedule(left.equals(LockRequest.FOREVER) ? nanos : Math.min(nanos, left.toNanos()), step);
        }
    }
}

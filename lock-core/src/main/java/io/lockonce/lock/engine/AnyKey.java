package io.lockonce.lock.engine;

import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTimeoutException;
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
 */
final class AnyKey extends PendingRequest {

    private static final long WIDEN_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final List<String> keys;
    private final AtomicInteger refused = new AtomicInteger();

    private AnyKey(ResolvedRequest resolved, Collection<String> keys) {
        super(resolved, keys.iterator().next());
        this.keys = new ArrayList<>(keys);
    }

    /** Other things being equal, it prefers the keys in the order given. */
    static PendingRequest begin(ResolvedRequest resolved, Collection<String> keys) {
        AnyKey pendingRequest = new AnyKey(resolved, keys);
        pendingRequest.limitTime(pendingRequest.keys.get(0));
        pendingRequest.scan(
                pendingRequest.keys.stream()
                        .filter(key -> resolved.driver().waitQueues.length(key) == 0)
                        .toList(),
                1);
        return pendingRequest;
    }

    private void scan(List<String> untried, int count) {
        if (untried.isEmpty()) {
            Map<String, Integer> lengths = new HashMap<>();
            keys.forEach(key -> lengths.put(key, resolved.driver().waitQueues.length(key)));
            keys.sort(Comparator.comparing(lengths::get));
            await(0, 1);
            return;
        }
        List<Acquisition> window = claim(untried.subList(0, Math.min(count, untried.size())), Duration.ZERO);
        window.forEach(claim -> claim.outcome().thenAccept(failure -> {
            if (failure == null) {
                succeed(List.of(claim));
            }
        }));
        answered(window).thenRun(() -> {
            if (window.stream().allMatch(claim -> failureOf(claim) != null)) {
                scan(untried.subList(window.size(), untried.size()), count * 2);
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
        for (Acquisition claim : claim(keys.subList(from, to), left)) {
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
            long pause = left.equals(LockRequest.FOREVER) ? WIDEN_NANOS : Math.min(WIDEN_NANOS, left.toNanos());
            resolved.driver().scheduler.schedule(pause, () -> await(to, count * 2));
        }
    }
}

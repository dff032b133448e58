package io.lockonce.lock.internal.ownership;

import io.lockonce.internal.Scheduler;
import io.lockonce.lock.LockCallback;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.internal.acquisition.BackendDriver;
import io.lockonce.lock.internal.keys.AcquiredKeys;
import io.lockonce.lock.internal.keys.AnyKey;
import io.lockonce.lock.internal.request.ResolvedRequest;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;

/** One call of {@link LockTemplate#executeOnAnySegment}. Only the time spent waiting counts against the wait. */
public final class SegmentSearch {

    private final ThreadLocks locks;
    private final BackendDriver driver;
    private final LockRequest request;
    private final ResolvedRequest resolved;
    private final Map<String, Integer> untried = new HashMap<>();
    private long waited;

    public SegmentSearch(ThreadLocks locks, BackendDriver driver, LockRequest request) {
        if (request.segments().isEmpty()
                || request.segment().isPresent()
                || request.minHold().isPresent()) {
            throw new IllegalArgumentException(
                    "A request for any segment must have segments, with none picked, and no minHold.");
        }
        this.locks = locks;
        this.driver = driver;
        this.request = request;
        resolved = driver.resolve(request, Thread.currentThread());
        request.keys().forEach(key -> untried.put(key, Integer.valueOf(key.substring(key.lastIndexOf('#') + 1))));
    }

    public <T, E extends Throwable> Optional<T> run(LockCallback<Optional<T>, E> callback) throws E {
        // A transaction that has taken from one segment should not go on to collect others.
        Deque<String> held = untried.keySet().stream()
                .filter(key -> ThreadLockState.find(driver, key) != null)
                .collect(Collectors.toCollection(ArrayDeque::new));
        while (!untried.isEmpty()) {
            ThreadHandle handle = held.isEmpty() ? takeAny() : locks.acquire(driver, pick(held.remove()), true);
            Optional<T> result = ThreadLocks.run(
                    handle,
                    lock -> Objects.requireNonNull(callback.run(lock), "The callback returned null, not an Optional."));
            handle.close(result.isPresent());
            if (result.isPresent()) {
                return result;
            }
        }
        return Optional.empty();
    }

    private ThreadHandle takeAny() {
        Scheduler clock = driver.scheduler();
        List<String> keys = new ArrayList<>(untried.keySet());
        Collections.shuffle(keys, ThreadLocalRandom.current());
        long since = clock.nanoTime();
        AcquiredKeys acquired = locks.await(
                request, true, () -> AnyKey.begin(driver, resolved.waiting(resolved.waitAfter(waited)), keys));
        waited += clock.nanoTime() - since;
        ThreadHandle handle = locks.open(pick(acquired.keys().get(0)), acquired);
        handle.startLimits(request, acquired);
        return handle;
    }

    private LockRequest pick(String key) {
        return request.segment(Objects.requireNonNull(untried.remove(key)));
    }
}

package io.lockonce.lock.engine;

import io.lockonce.lock.LockException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * Takes every key of a request. It only ever waits for a key while it holds none that sorts after it, so requests
 * cannot wait for each other in a circle. Between waits it tries ever more keys at once, to save round trips.
 */
final class AllKeys extends PendingRequest {

    private final List<String> keys;

    // One step at a time touches this.
    private final List<Acquisition> held = new ArrayList<>(1);

    private AllKeys(ResolvedRequest resolved, List<String> keys) {
        super(resolved, keys.get(0));
        this.keys = keys;
    }

    static PendingRequest begin(ResolvedRequest resolved, List<String> sortedKeys) {
        AllKeys pendingRequest = new AllKeys(resolved, sortedKeys);
        if (sortedKeys.size() > 1) {
            pendingRequest.limitTime(sortedKeys.get(0));
        }
        // Alone even with no time to wait, or two requests for the same keys could each take some and both fail.
        pendingRequest.ask(1, resolved.waitTime(), true);
        return pendingRequest;
    }

    private void ask(int count, Duration wait, boolean lastChance) {
        List<Acquisition> window = claim(keys.subList(held.size(), Math.min(keys.size(), held.size() + count)), wait);
        answered(window).thenRun(() -> keep(window, lastChance));
    }

    private void keep(List<Acquisition> window, boolean lastChance) {
        for (int i = 0; i < window.size(); i++) {
            Supplier<LockException> failure = failureOf(window.get(i));
            if (failure == null) {
                held.add(window.get(i));
            } else if (lastChance) {
                fail(failure, !held.isEmpty() || window.size() > 1);
                return;
            } else {
                drop(window.subList(i, window.size())).thenRun(() -> ask(1, timeLeft(), true));
                return;
            }
        }
        if (held.size() == keys.size()) {
            succeed(held);
        } else if (timeLeft().isZero()) {
            ask(keys.size(), Duration.ZERO, true);
        } else {
            ask(window.size() * 2, Duration.ZERO, false);
        }
    }
}

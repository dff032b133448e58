package io.lockonce.lock.internal.keys;

import io.lockonce.lock.LockException;
import io.lockonce.lock.internal.acquisition.Acquisition;
import io.lockonce.lock.internal.acquisition.BackendDriver;
import io.lockonce.lock.internal.request.ResolvedRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * Takes every key of a request. It only ever waits for a key while it holds none that sorts after it, so requests
 * cannot wait for each other in a circle. Between waits it tries ever more keys at once, to save round trips.
 */
public final class AllKeys extends PendingRequest {

    private final List<String> keys;

    // One step at a time touches this.
    private final List<Acquisition> held = new ArrayList<>(1);

    private AllKeys(BackendDriver driver, ResolvedRequest resolved, List<String> keys) {
        super(driver, resolved, keys.get(0));
        this.keys = keys;
    }

    public static PendingRequest begin(BackendDriver driver, ResolvedRequest resolved, List<String> sortedKeys) {
        AllKeys pendingRequest = new AllKeys(driver, resolved, sortedKeys);
        if (sortedKeys.size() > 1) {
            pendingRequest.limitTime(sortedKeys.get(0));
        }
        // The first key is taken alone, or two requests that do not wait could each take some keys and both fail.
        pendingRequest.ask(1, resolved.waitTime(), true);
        return pendingRequest;
    }

    private void ask(int count, Duration wait, boolean lastChance) {
        List<Acquisition> batch = claim(keys.subList(held.size(), Math.min(keys.size(), held.size() + count)), wait);
        answered(batch).thenRun(() -> keep(batch, lastChance));
    }

    private void keep(List<Acquisition> batch, boolean lastChance) {
        for (int i = 0; i < batch.size(); i++) {
            Supplier<LockException> failure = failureOf(batch.get(i));
            if (failure == null) {
                held.add(batch.get(i));
            } else if (lastChance) {
                fail(failure, !held.isEmpty() || batch.size() > 1);
                return;
            } else {
                drop(batch.subList(i, batch.size())).thenRun(() -> ask(1, timeLeft(), true));
                return;
            }
        }
        if (held.size() == keys.size()) {
            succeed(held);
        } else if (timeLeft().isZero()) {
            ask(keys.size(), Duration.ZERO, true);
        } else {
            ask(batch.size() * 2, Duration.ZERO, false);
        }
    }
}

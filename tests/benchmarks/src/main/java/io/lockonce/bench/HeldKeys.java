package io.lockonce.bench;

import io.lockonce.lock.AsyncLockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockEngine;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One client takes many free keys, so that it holds all of them at once, and releases them. */
record HeldKeys(LockEngine locks, List<LockRequest> requests) implements ScalingWorkload {

    @Override
    public void round(Meter meter) throws Exception {
        meter.measure(() -> {
            List<AsyncLockHandle> held = acquire(locks, requests);
            int keys = held.stream().mapToInt(lock -> lock.keys().size()).sum();
            release(held);
            return keys;
        });
    }

    @Override
    public void close() {
        locks.close();
    }

    static List<AsyncLockHandle> acquire(LockEngine locks, List<LockRequest> requests) {
        return await(requests.stream().map(locks::acquireAsync).toList());
    }

    static void release(List<AsyncLockHandle> held) {
        await(held.stream().map(lock -> lock.closeAsync().toCompletableFuture()).toList());
    }

    static <T> List<T> await(List<CompletableFuture<T>> futures) {
        return futures.stream().map(CompletableFuture::join).toList();
    }
}

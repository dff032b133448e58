package io.lockonce.bench;

import io.lockonce.lock.AsyncLockHandle;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockMode;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockEngine;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Waiters queue behind another client's locks, and enter when it releases them. */
record QueuedWaiters(LockEngine holder, LockEngine waiter, List<LockRequest> held, List<LockRequest> awaited)
        implements ScalingWorkload {

    /** Long enough for a waiter to poll the store. It is the same at any size, so it is not measured. */
    private static final long HOLD_MILLIS = 350;

    static QueuedWaiters readersBehindWriter(Supplier<LockEngine> connect, int readers) {
        LockRequest plain = LockShape.onNewKey();
        return new QueuedWaiters(
                connect.get(),
                connect.get(),
                List.of(plain.mode(LockMode.WRITE)),
                Collections.nCopies(readers, plain.mode(LockMode.READ)));
    }

    static QueuedWaiters oneOnEachKey(Supplier<LockEngine> connect, int keys) {
        List<LockRequest> requests = LockShape.EXCLUSIVE.requestsFor(keys);
        return new QueuedWaiters(connect.get(), connect.get(), requests, requests);
    }

    @Override
    public void round(Meter meter) throws Exception {
        List<AsyncLockHandle> blocking = HeldKeys.acquire(holder, held);
        List<CompletableFuture<Void>> waiters = new ArrayList<>();
        meter.measure(() -> {
            awaited.forEach(
                    request -> waiters.add(waiter.acquireAsync(request).thenCompose(AsyncLockHandle::closeAsync)));
            // A free key must stay available. Its request goes out behind the waiters', so they have queued by then.
            waiter.execute(LockShape.onNewKey(), LockHandle::key);
            return 0;
        });
        Thread.sleep(HOLD_MILLIS);
        meter.measure(() -> {
            HeldKeys.release(blocking);
            return HeldKeys.await(waiters).size();
        });
    }

    @Override
    public void close() {
        waiter.close();
        holder.close();
    }
}

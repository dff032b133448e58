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
import java.util.stream.Stream;

/** Waiters queue behind another client's locks, and enter when it releases them. */
record QueuedWaiters(LockEngine holder, List<LockEngine> clients, List<LockRequest> held, List<LockRequest> awaited)
        implements ScalingWorkload {

    /** Long enough for a waiter to poll the store. It is the same at any size, so it is not measured. */
    private static final long HOLD_MILLIS = 350;

    /** The readers of one client would come back in the order of the queue, which is the easy case. */
    private static final int READING_CLIENTS = 8;

    private static final int LIGHT_ROUNDS = 15;
    private static final int LIGHT_KEYS = 20;

    static QueuedWaiters readersBehindWriter(Supplier<LockEngine> connect, int readers) {
        LockRequest plain = LockShape.onNewKey();
        return new QueuedWaiters(
                connect.get(),
                Stream.generate(connect).limit(READING_CLIENTS).toList(),
                List.of(plain.mode(LockMode.WRITE)),
                Collections.nCopies(readers, plain.mode(LockMode.READ)));
    }

    /** The crowd follows light traffic, for which a database has by then cached its plans. */
    static QueuedWaiters oneOnEachKey(Supplier<LockEngine> connect, int keys) {
        LockEngine holder = connect.get();
        LockEngine waiter = connect.get();
        for (int i = 0; i < LIGHT_ROUNDS; i++) {
            HeldKeys.release(HeldKeys.acquire(waiter, LockShape.EXCLUSIVE.requestsFor(LIGHT_KEYS)));
        }
        List<LockRequest> requests = LockShape.EXCLUSIVE.requestsFor(keys);
        return new QueuedWaiters(holder, List.of(waiter), requests, requests);
    }

    @Override
    public void round(Meter meter) throws Exception {
        List<AsyncLockHandle> blocking = HeldKeys.acquire(holder, held);
        List<CompletableFuture<Void>> waiters = new ArrayList<>();
        meter.measure(() -> {
            for (int i = 0; i < awaited.size(); i++) {
                LockEngine client = clients.get(i % clients.size());
                waiters.add(client.acquireAsync(awaited.get(i)).thenCompose(AsyncLockHandle::closeAsync));
            }
            // A free key must stay available. Its request goes out behind the waiters', so they have queued by then.
            clients.forEach(client -> client.execute(LockShape.onNewKey(), LockHandle::key));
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
        clients.forEach(LockEngine::close);
        holder.close();
    }
}

package io.lockonce.bench;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockInterruptedException;
import io.lockonce.lock.LockMode;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockEngine;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Callers that take one lock again and again, so that the queue keeps its length. */
final class LockCrowd implements ScalingWorkload {

    /** Enough for holders to overlap, and too little to hide what the lock costs. */
    private static final long HOLD_NANOS = 50_000;

    private static final long POLL_MILLIS = 50;
    private static final Duration LONG_ROUND = Duration.ofSeconds(3);

    private static final int WARM_UP_CYCLES_EACH = 15;
    private static final Duration LONG_WARM_UP = Duration.ofSeconds(10);

    private final List<LockEngine> clients;
    private final List<Thread> callers = new ArrayList<>();
    private final HolderCheck holders = new HolderCheck(true);
    private final AtomicInteger cycles = new AtomicInteger();
    private final CompletableFuture<Void> started = new CompletableFuture<>();

    private volatile boolean closing;

    LockCrowd(Supplier<LockEngine> connect, LockShape shape, int clientCount, int threadsEach) {
        clients = IntStream.range(0, clientCount)
                .parallel()
                .mapToObj(i -> connect.get())
                .toList();
        LockRequest plain = LockShape.onNewKey();
        for (int i = 0; i < clientCount * threadsEach; i++) {
            LockEngine client = clients.get(i % clientCount);
            LockRequest request = shape.request(plain, i);
            callers.add(new Thread(() -> call(client, request)));
        }
        callers.forEach(Thread::start);
        started.complete(null);
    }

    /** A new connection is slow at first: PostgreSQL settles on a plan only at a statement's tenth run. */
    @Override
    public void warmUp() throws InterruptedException {
        awaitCycles(WARM_UP_CYCLES_EACH * callers.size(), LONG_WARM_UP);
    }

    /** Lasts for as many cycles as there are callers, or for a few seconds if the lock is too slow for that. */
    @Override
    public void round(Meter meter) throws Exception {
        meter.measure(() -> awaitCycles(callers.size(), LONG_ROUND));
    }

    private int awaitCycles(int wanted, Duration patience) throws InterruptedException {
        cycles.set(0);
        long start = System.nanoTime();
        while (cycles.get() < (System.nanoTime() - start < patience.toNanos() ? wanted : 1)) {
            Thread.sleep(POLL_MILLIS);
        }
        return cycles.get();
    }

    @Override
    public void close() throws InterruptedException {
        closing = true;
        callers.forEach(Thread::interrupt);
        join(callers);
        // One after another, hundreds of clients would take longer to close than to measure.
        List<Thread> closers =
                clients.stream().map(client -> new Thread(client::close)).toList();
        closers.forEach(Thread::start);
        join(closers);
    }

    private void call(LockEngine client, LockRequest request) {
        boolean exclusive = request.mode() != LockMode.READ && request.permits() == 1;
        started.join();
        try {
            while (!closing) {
                if (request.segments().isPresent()) {
                    client.executeOnAnySegment(request, lock -> Optional.of(hold(lock, exclusive)));
                } else {
                    client.execute(request, lock -> hold(lock, exclusive));
                }
            }
        } catch (LockInterruptedException e) {
            if (!closing) {
                throw e;
            }
        }
    }

    private int hold(LockHandle lock, boolean exclusive) {
        List<String> checked = exclusive ? lock.keys() : List.of();
        checked.forEach(key -> holders.enter(key, lock.fencingTokenOf(key)));
        LockSupport.parkNanos(HOLD_NANOS);
        checked.forEach(holders::leave);
        return cycles.incrementAndGet();
    }

    private static void join(List<Thread> threads) throws InterruptedException {
        for (Thread thread : threads) {
            thread.join();
        }
    }
}

package io.lockonce.integrations;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** A test's other threads, and a gate at which their work can be held. */
final class Background implements AutoCloseable {

    static final Duration PATIENCE = Duration.ofSeconds(30);

    private final List<Thread> threads = new CopyOnWriteArrayList<>();
    private final CompletableFuture<Void> gate = new CompletableFuture<>();
    private final AtomicInteger arrived = new AtomicInteger();

    static ConditionFactory eventually() {
        return Awaitility.await()
                .dontCatchUncaughtExceptions()
                .pollInSameThread()
                .pollInterval(Duration.ofMillis(10))
                .atMost(PATIENCE);
    }

    static <T> T onAnotherThread(Supplier<T> task) {
        return new Background().start(task).join();
    }

    <T> CompletableFuture<T> start(Supplier<T> task) {
        return CompletableFuture.supplyAsync(task, work -> {
                    Thread thread = new Thread(work);
                    thread.setDaemon(true);
                    threads.add(thread);
                    thread.start();
                })
                .orTimeout(2 * PATIENCE.toSeconds(), TimeUnit.SECONDS);
    }

    /** Holds the calling thread until {@link #open}. */
    void pause() {
        arrived.incrementAndGet();
        gate.join();
    }

    void awaitPaused(int count) {
        eventually().until(() -> arrived.get() >= count);
    }

    /** Waits until each thread has ended or waits for something, which may be the gate or a connection. */
    void awaitStandstill() {
        Set<Thread.State> still = Set.of(Thread.State.WAITING, Thread.State.TIMED_WAITING, Thread.State.TERMINATED);
        eventually().until(() -> threads.stream().map(Thread::getState).allMatch(still::contains));
    }

    void open() {
        gate.complete(null);
    }

    @Override
    public void close() {
        open();
    }
}

package io.lockonce.lock.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.lock.LockException;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTimeoutException;
import io.lockonce.lock.internal.ownership.HeldLocks;
import io.lockonce.lock.internal.store.Grant;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Real threads race timeouts, interrupts, hand-offs and losses through one key's line. */
class QueueStressTest extends LocalFixture {

    private static final int THREADS = 8;

    private final AtomicReference<LockHandle> inside = new AtomicReference<>();
    private final AtomicLong lastToken = new AtomicLong();
    private final Map<String, LongAdder> endings = new ConcurrentHashMap<>();
    private final List<Thread> threads = new CopyOnWriteArrayList<>();

    @Test
    void nobodyOverlapsAndNobodyIsStranded() throws Exception {
        List<Future<Boolean>> callers = IntStream.range(0, THREADS)
                .mapToObj(seed -> elsewhere(() -> call(new Random(seed), seed == 0 ? rival : engine, seed % 2 == 1)))
                .toList();
        Random random = new Random(THREADS);
        while (!callers.stream().allMatch(Future::isDone)) {
            if (!threads.isEmpty()) {
                threads.get(random.nextInt(threads.size())).interrupt();
            }
            LockSupport.parkNanos(300_000);
        }
        for (Future<Boolean> caller : callers) {
            assertThat(caller.get()).as("holds nothing at the end").isTrue();
        }
        assertThat(endings)
                .containsKeys(
                        "granted",
                        "inherited",
                        "LockTimeoutException",
                        "LockInterruptedException",
                        "LockLostException");
        assertThat(engine.execute(KEY, LockHandle::fencingToken)).isGreaterThan(lastToken.get());
    }

    private boolean call(Random random, LockEngine locks, boolean interrupted) {
        // An interrupt would rescue a waiter that has been stranded, so half of the threads get none.
        if (interrupted) {
            threads.add(Thread.currentThread());
        }
        for (int i = 0; i < 2_000; i++) {
            Thread.interrupted();
            boolean doomed = random.nextInt(100) == 0;
            LockRequest request = KEY.waitTime(Duration.ofNanos(
                    List.of(0L, 50_000L, 1_000_000L, 30_000_000_000L).get(random.nextInt(4))));
            String ending;
            try {
                ending = locks.execute(
                        doomed ? request.maxHold(Duration.ofMillis(1)) : request,
                        lock -> work(lock, doomed ? random.nextInt(2_000_000) : 0));
            } catch (LockException e) {
                ending = e.getClass().getSimpleName();
                assertThat(e instanceof LockTimeoutException
                                && request.waitTime().orElseThrow().toSeconds() > 0)
                        .as("stranded")
                        .isFalse();
                assertThat(doomed || !(e instanceof LockLostException))
                        .as("lost only by its own limit")
                        .isTrue();
            }
            endings.computeIfAbsent(ending, first -> new LongAdder()).increment();
        }
        return !HeldLocks.any();
    }

    /** A lost lock stays in the store while its work goes on, so even then there is no overlap. */
    private String work(LockHandle lock, long nanos) {
        assertThat(inside.getAndSet(lock)).isNull();
        assertThat(lastToken.getAndSet(lock.fencingToken())).isLessThan(lock.fencingToken());
        LockSupport.parkNanos(nanos);
        inside.set(null);
        return lock.fencingToken() % Grant.TOKENS == 0 ? "granted" : "inherited";
    }
}

package io.lockonce.lock.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.lockonce.lock.LockHandle;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;

class VirtualThreadTest extends LocalFixture {

    /** A pinned waiter keeps its carrier, so with a few carriers most of these would never even reach the line. */
    @Test
    @EnabledForJreRange(min = JRE.JAVA_21)
    void tenThousandWaitersPinNoCarrier() throws Exception {
        ExecutorService threads = (ExecutorService)
                Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        Queue<Thread> waiters = new ConcurrentLinkedQueue<>();
        Queue<RecordedEvent> pins = new ConcurrentLinkedQueue<>();
        try (RecordingStream recording = new RecordingStream()) {
            recording
                    .enable("jdk.VirtualThreadPinned")
                    .withThreshold(Duration.ZERO)
                    .withStackTrace();
            recording.onEvent(pins::add);
            recording.startAsync();
            // Classes are loaded first, since a thread that waits for another to initialize one is pinned.
            engine.tryAcquire(KEY).orElseThrow().close();
            List<Future<String>> calls;
            try (LockHandle taken = rival.acquire(KEY)) {
                engine.tryAcquire(KEY.waitTime(Duration.ofMillis(1)));
                calls = Stream.generate(() -> threads.submit(() -> {
                            waiters.add(Thread.currentThread());
                            return engine.execute(KEY, LockHandle::key);
                        }))
                        .limit(10_000)
                        .toList();
                await().atMost(Duration.ofSeconds(30))
                        .until(() -> waiters.stream()
                                        .filter(thread -> thread.getState() == Thread.State.WAITING)
                                        .count()
                                == 10_000);
            }
            for (Future<String> call : calls) {
                call.get();
            }
            RecordingStream.class.getMethod("stop").invoke(recording);
        }
        assertThat(pins).isEmpty();
    }
}

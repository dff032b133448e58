package io.lockonce.compatibility;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** The body of every guarded method. A test can count its runs, and keep one from ending. */
@RestController
class Work {

    private final String node;
    private final AtomicInteger runs = new AtomicInteger();
    private final AtomicBoolean pauseNext = new AtomicBoolean();
    private volatile CompletableFuture<Void> resumed = new CompletableFuture<>();

    Work(@Value("${shop.node}") String node) {
        this.node = node;
    }

    /** Returns a serial number that no other run has, on either node. */
    String run() {
        // Read before the run is counted, since a test goes on as soon as it sees the count.
        CompletableFuture<Void> gate = pauseNext.getAndSet(false) ? resumed : CompletableFuture.completedFuture(null);
        String serial = node + "-" + runs.incrementAndGet();
        gate.orTimeout(1, TimeUnit.MINUTES).join();
        return serial;
    }

    @PostMapping("/work/runs")
    int runs() {
        return runs.get();
    }

    @PostMapping("/work/pause-next")
    void pauseNext() {
        pauseNext.set(true);
    }

    @PostMapping("/work/resume")
    void resume() {
        pauseNext.set(false);
        CompletableFuture<Void> gate = resumed;
        resumed = new CompletableFuture<>();
        gate.complete(null);
    }
}

package io.lockonce.lock.internal.ownership;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.lockonce.internal.Scheduler;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.local.LocalLockBackend;
import io.lockonce.lock.spi.TransactionHook;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ThreadOwnershipTest {

    private static final LockRequest KEY = LockRequest.of("k");

    @Test
    void aHoldThatAnotherThreadReleasesDuringReentryIsNotReentered() {
        List<TransactionHook.EndedHold> takenOver = new ArrayList<>();
        TransactionHook transaction = new TransactionHook() {
            @Override
            public boolean takeOver(EndedHold hold) {
                return takenOver.add(hold);
            }
        };
        try (LockEngine engine = LockEngine.builder(new LocalLockBackend())
                        .transactions(transaction)
                        .build();
                Scheduler scheduler = Scheduler.system("test")) {
            engine.acquire(KEY).close();
            ThreadOwnership found = ThreadLockState.all().get(0);
            CompletableFuture.runAsync(takenOver.get(0)::release).join();

            assertThat(new ThreadHandle(KEY, scheduler).enter(found)).isFalse();
            assertThat(HeldLocks.any()).isFalse();
        }
    }

    /** Second-level caches ask this at each hit, and a transaction may keep thousands of locks. */
    @Test
    void askingWhetherAnyLockIsHeldDoesNotListTheLocks() {
        try (LockEngine engine = LockEngine.builder(new LocalLockBackend()).build()) {
            List<LockHandle> held = IntStream.range(0, 1_000)
                    .mapToObj(i -> engine.acquire(LockRequest.of("k" + i)))
                    .toList();
            ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
            assertThat(HeldLocks.any()).isTrue();

            long before = threads.getCurrentThreadAllocatedBytes();
            boolean any = HeldLocks.any();
            long bytes = threads.getCurrentThreadAllocatedBytes() - before;
            held.forEach(LockHandle::close);

            assertThat(any).isTrue();
            assertThat(bytes).isLessThan(held.size());
            assertThat(HeldLocks.any()).isFalse();
        }
    }
}

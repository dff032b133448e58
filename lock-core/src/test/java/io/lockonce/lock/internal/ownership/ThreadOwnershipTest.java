package io.lockonce.lock.internal.ownership;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.internal.Scheduler;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.local.LocalLockBackend;
import io.lockonce.lock.spi.TransactionHook;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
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
}

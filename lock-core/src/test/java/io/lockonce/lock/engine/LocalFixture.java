package io.lockonce.lock.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.internal.ownership.HeldLocks;
import io.lockonce.lock.local.LocalLockBackend;
import io.lockonce.lock.spi.TransactionHook;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;

/** Two engines on one store in memory, with real time and a transaction that the test controls. */
abstract class LocalFixture {

    static final LockRequest KEY = LockRequest.of("k");
    static final LockRequest NOW = KEY.waitTime(Duration.ZERO);

    private final ThreadLocal<List<TransactionHook.EndedHold>> transaction = new ThreadLocal<>();
    final LocalLockBackend store = new LocalLockBackend();

    final LockEngine engine = LockEngine.builder(store)
            .settings(new EngineSettings(
                    Duration.ofSeconds(30), Duration.ofSeconds(30), 100_000, true, Duration.ofMillis(200)))
            .transactions(new TransactionHook() {
                @Override
                public boolean takeOver(EndedHold hold) {
                    return transaction.get() != null && transaction.get().add(hold);
                }
            })
            .build();

    final LockEngine rival = LockEngine.builder(store.peer()).build();

    @AfterEach
    void leavesNothingBehind() {
        assertThat(HeldLocks.any()).isFalse();
        await().pollDelay(Duration.ZERO).until(() -> store.size() == 0);
        engine.close();
        rival.close();
    }

    <T> T inTransaction(Callable<T> work) throws Exception {
        transaction.set(new ArrayList<>());
        try {
            return work.call();
        } finally {
            transaction.get().forEach(TransactionHook.EndedHold::release);
            transaction.remove();
        }
    }

    boolean isFree(String key) {
        Optional<LockHandle> lock = rival.tryAcquire(NOW.key(key));
        lock.ifPresent(LockHandle::close);
        return lock.isPresent();
    }

    static <T> Future<T> elsewhere(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        new Thread(task).start();
        return task;
    }
}

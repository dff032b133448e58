package io.lockonce.inmemory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyTemplate;
import io.lockonce.lock.AsyncLockHandle;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockMode;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.LockTimeoutException;
import io.lockonce.test.spring.InMemoryLockonce;
import io.lockonce.test.spring.Rival;
import io.lockonce.test.spring.TestLocks;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.transaction.annotation.Transactional;

@SpringBootTest(
        classes = Bank.class,
        properties = {
            "spring.application.name=bank",
            "lockonce.lock.backend=redis",
            "lockonce.lock.wait-time=0s",
            "lockonce.idempotent.store=redis"
        })
@InMemoryLockonce
class TestLocksTest {

    @Autowired
    Bank.Teller teller;

    @Autowired
    TestLocks locks;

    @Autowired
    LockTemplate template;

    @Autowired
    IdempotencyTemplate idempotency;

    @ParameterizedTest
    @ValueSource(strings = {"jdbc", "local", "redis", "redisson", "redlock", "ZooKeeper"})
    void aLockOnAnyBackendIsSeenAndKeptOutByARival(String backend) {
        LockRequest request = LockRequest.of("account").backend(backend);
        try (LockHandle lock = template.acquire(request)) {
            locks.assertHeld("account");
        }
        locks.assertNotHeld("account");
        try (Rival rival = locks.holdAsRival("account")) {
            assertThat(template.tryAcquire(request)).isEmpty();
        }
    }

    @Test
    void aWrongAssertionFailsAndNamesWhatIsHeld() {
        assertThatThrownBy(() -> locks.assertHeld("account")).isInstanceOf(AssertionError.class);
        teller.onZooKeeper(() -> {
            assertThatThrownBy(() -> locks.assertNotHeld("account")).isInstanceOf(AssertionError.class);
            assertThatThrownBy(() -> locks.assertHeld("acount")).hasMessageContaining("only [\"account\"]");
        });
        assertThatThrownBy(() -> locks.assertNotHeld(" ")).isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void theApplicationsOtherSettingsStayInForce() {
        locks.holdAsRival("account");
        CompletableFuture<?> call = template.acquireAsync(LockRequest.of("account"));
        CompletableFuture<AsyncLockHandle> patient =
                template.acquireAsync(LockRequest.of("account").backend("jdbc").waitTime(Duration.ofSeconds(8)));
        assertThatThrownBy(call::join).hasCauseInstanceOf(LockTimeoutException.class);
        // With the default wait of 10 s, this one would have ended first.
        assertThat(patient.cancel(false)).isTrue();
    }

    @Test
    void aRivalKeepsOutTheTestsOwnThreadUntilItIsClosed() {
        Rival rival = locks.holdAsRival("account");
        locks.assertNotHeld("account");
        assertThatThrownBy(() -> teller.onZooKeeper(() -> {})).isInstanceOf(LockTimeoutException.class);
        CompletableFuture<AsyncLockHandle> waiter =
                template.acquireAsync(LockRequest.of("account").waitTime(LockRequest.FOREVER));
        assertThat(waiter).isNotDone();
        rival.close();
        try (LockHandle lock = waiter.join()) {
            rival.close();
            locks.assertHeld("account");
        }
    }

    @Test
    void aRivalCanBeAReader() {
        LockRequest read = LockRequest.of("account").mode(LockMode.READ);
        locks.holdAsRival(read);
        template.acquire(read).close();
        assertThat(template.tryAcquire(LockRequest.of("account"))).isEmpty();
    }

    @Test
    void aRivalThatIsRefusedKeepsNothing() {
        teller.onZooKeeper(() -> assertThatThrownBy(() -> locks.holdAsRival(LockRequest.of(List.of("a", "account"))))
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("\"account\""));
        template.acquire(LockRequest.of(List.of("a", "account"))).close();
    }

    @Test
    void theHolderOfALostLockIsToldAsInProduction() {
        CompletableFuture<Void> told = new CompletableFuture<>();
        assertThatThrownBy(() -> teller.onZooKeeper(() -> {
                    LockHandle.current().onLost(() -> told.complete(null));
                    locks.lose("account");
                    assertThat(LockHandle.current().isHeld()).isFalse();
                    assertThat(Thread.currentThread().isInterrupted()).isTrue();
                    locks.assertNotHeld("account");
                    locks.holdAsRival("account");
                }))
                .isInstanceOf(LockLostException.class);
        assertThat(Thread.currentThread().isInterrupted()).isFalse();
        told.join();
    }

    @Test
    void workThatBlocksOnAnotherThreadIsInterrupted() {
        CompletableFuture<Void> working = new CompletableFuture<>();
        CompletableFuture<?> call =
                CompletableFuture.runAsync(() -> assertThatThrownBy(() -> template.execute("account", lock -> {
                            working.complete(null);
                            return new CompletableFuture<>().get();
                        }))
                        .isInstanceOf(LockLostException.class)
                        .hasCauseInstanceOf(InterruptedException.class));
        working.join();
        locks.lose("account");
        call.join();
    }

    @Test
    void onlyAHeldLockCanBeLost() {
        locks.holdAsRival("account");
        assertThatThrownBy(() -> locks.lose("account"))
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("holds none");
    }

    @Test
    void aDuplicateGetsTheFirstResult() {
        assertThat(teller.pay("1")).isEqualTo(teller.pay("1")).isNotEqualTo(teller.pay("2"));
    }

    @RepeatedTest(2)
    void nothingIsLeftOfTheMethodBefore() {
        teller.onDefault(() -> {});
        locks.holdAsRival("account");

        for (Duration least : List.of(Duration.ofSeconds(20), Duration.ofSeconds(30), Duration.ofHours(1))) {
            template.acquire(LockRequest.of("job" + least).minHold(least)).close();
            locks.assertHeld("job" + least);
        }

        String fresh = UUID.randomUUID().toString();
        assertThat(idempotency.execute(IdempotencyRequest.ofKey("refund", "1"), String.class, () -> fresh))
                .isEqualTo(fresh);
    }

    @Nested
    class InATestTransaction {

        @RepeatedTest(2)
        @Transactional
        void aLockLastsUntilTheRollbackAndIsNotTakenForALeak() {
            locks.assertNotHeld("account");
            teller.onRedis(() -> {});
            locks.assertHeld("account");
        }
    }
}

package io.lockonce.lock.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockException;
import io.lockonce.lock.LockException.Reason;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockMode;
import io.lockonce.lock.LockTimeoutException;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

class FailureReasonTest extends LocalFixture {

    @Test
    void aTimeoutNamesItsKey() {
        try (LockHandle held = rival.acquire(KEY)) {
            assertRefused(() -> engine.acquire(NOW), Reason.TIMED_OUT);
        }
    }

    @Test
    void anUpgradeHasAReasonOfItsOwn() {
        try (LockHandle shared = engine.acquire(KEY.mode(LockMode.READ))) {
            assertRefused(() -> engine.acquire(KEY), Reason.UPGRADE);
        }
    }

    @Test
    void anInterruptNamesItsKey() {
        Thread.currentThread().interrupt();
        try {
            assertRefused(() -> engine.acquire(KEY), Reason.INTERRUPTED);
        } finally {
            Thread.interrupted();
        }
    }

    @Test
    void anApplicationsOwnExceptionHasTheReasonOfItsClassAndNoKey() {
        assertThat(new LockTimeoutException("taken").reason()).isEqualTo(Reason.TIMED_OUT);
        assertThat(new LockTimeoutException("taken").key()).isEmpty();
        assertThat(new LockException("failed", null).reason()).isEqualTo(Reason.OTHER);
    }

    private static void assertRefused(ThrowingCallable call, Reason reason) {
        assertThatThrownBy(call).isInstanceOfSatisfying(LockException.class, e -> {
            assertThat(e.reason()).isEqualTo(reason);
            assertThat(e.key()).contains("k");
        });
    }
}

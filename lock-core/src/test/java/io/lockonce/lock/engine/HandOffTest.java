package io.lockonce.lock.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.AsyncLockHandle;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class HandOffTest extends EngineFixture {

    private CompletableFuture<AsyncLockHandle> queue(LockRequest request) {
        return engine.acquireAsync(request);
    }

    /** Closes the holder, and returns the token of the waiter that follows it. */
    private long succession(LockRequest first, LockRequest second, Runnable meanwhile) {
        AsyncLockHandle holder = queue(first).join();
        CompletableFuture<AsyncLockHandle> waiter = queue(second);
        meanwhile.run();
        holder.closeAsync();
        clock.advance(0);
        try (AsyncLockHandle next = waiter.join()) {
            return next.fencingToken();
        }
    }

    @Test
    void waitersFollowEachOtherInOrderWithRisingTokensAndNoRoundTrip() {
        List<CompletableFuture<AsyncLockHandle>> line =
                Stream.generate(() -> queue(KEY)).limit(1_100).toList();
        List<Long> tokens = new ArrayList<>();
        for (CompletableFuture<AsyncLockHandle> next : line) {
            try (AsyncLockHandle lock = next.join()) {
                tokens.add(lock.fencingToken());
            }
        }
        assertThat(tokens).isEqualTo(LongStream.range(1_024, 2_124).boxed().toList());
        assertThat(store.acquires.sent())
                .as("one grant has tokens for 1,024 holders")
                .hasSize(2);
        assertThat(store.releases.sent()).isEqualTo(store.acquires.sent());
    }

    @Test
    void theBudgetCountsFromTheStoresGrant() {
        List<CompletableFuture<AsyncLockHandle>> line =
                Stream.generate(() -> queue(KEY)).limit(4).toList();
        List<Long> tokens = new ArrayList<>();
        for (CompletableFuture<AsyncLockHandle> next : line) {
            try (AsyncLockHandle lock = next.join()) {
                tokens.add(lock.fencingToken());
                clock.advance(3);
            }
        }
        assertThat(tokens).containsExactly(1_024L, 1_025L, 1_026L, 2_048L);
    }

    @Test
    void aLostLeaseIsNotPassedOn() {
        AsyncLockHandle holder = queue(KEY).join();
        CompletableFuture<AsyncLockHandle> waiter = queue(KEY);
        // The first timer is set while the loss is being handled, and the holder still heads the line.
        clock.afterSchedule = () -> {
            clock.afterSchedule = () -> {};
            holder.closeAsync();
        };
        store.revoke("k");
        clock.advance(0);
        try (AsyncLockHandle next = waiter.join()) {
            assertThat(next.fencingToken()).isEqualTo(2_048);
        }
    }

    @Test
    void aLongLineOfHeirsThatLetGoAtOnceNeedsNoStack() {
        configure(3_000, true);
        AsyncLockHandle first = queue(KEY.key("a")).join();
        List<CompletableFuture<AsyncLockHandle>> fullLine =
                Stream.generate(() -> queue(KEY.key("b"))).limit(3_001).toList();
        List<CompletableFuture<AsyncLockHandle>> line = Stream.generate(() -> queue(KEY.keys(List.of("a", "b"))))
                .limit(3_000)
                .toList();
        first.close();
        clock.advance(0);
        assertThat(line).allSatisfy(both -> assertThatThrownBy(both::join).hasMessageContaining("max-waiters"));
        fullLine.forEach(next -> next.join().close());
    }

    @Test
    void aLeaseWhoseRenewalIsDueIsNotPassedOn() {
        LockRequest brief = KEY.leaseTime(Duration.ofSeconds(3));
        store.acquires.stall();
        store.renewals.stall();
        CompletableFuture<AsyncLockHandle> slow = queue(brief);
        CompletableFuture<AsyncLockHandle> waiter = queue(brief);
        clock.advance(1_200);
        store.acquires.succeed();
        store.acquires.succeedLate(0);
        slow.join().close();
        assertThat(waiter.join().fencingToken()).isEqualTo(2_048);
        waiter.join().close();
    }

    @Test
    void aGrantWithAnUnansweredAcquireIsNotPassedOn() {
        store.acquires.stall();
        CompletableFuture<AsyncLockHandle> retried = queue(KEY);
        CompletableFuture<AsyncLockHandle> waiter = queue(KEY);
        store.acquires.succeed();
        clock.advance(2_100);
        retried.join().close();
        assertThat(store.cancels.sent()).hasSize(1);
        assertThat(waiter.join().fencingToken()).isEqualTo(2_048);
        waiter.join().close();
    }

    @Test
    void otherTermsGoThroughTheStore() {
        assertThat(succession(KEY, KEY.leaseTime(Duration.ofSeconds(5)), () -> {}) % 1_024)
                .isZero();
        assertThat(succession(KEY.minHold(Duration.ofSeconds(1)), KEY, () -> {}) % 1_024)
                .isZero();
        assertThat(succession(KEY, KEY, () -> {}) % 1_024).isOne();
    }

    @Test
    void anHeirIsRenewedAndToldOfALossUnderTheFirstHoldersClaim() {
        AsyncLockHandle first = queue(KEY.maxHold(Duration.ofSeconds(1))).join();
        CompletableFuture<AsyncLockHandle> waiter = queue(KEY);
        first.close();
        AsyncLockHandle heir = waiter.join();
        clock.advance(100_000);
        assertThat(heir.isHeld()).isTrue();
        assertThat(store.renewals.sent()).isNotEmpty().containsOnly(store.acquires.sent());

        store.revoke("k");
        assertThatThrownBy(heir::close).isInstanceOf(LockLostException.class);
        assertThat(store.releases.sent()).isEqualTo(store.acquires.sent());
    }
}

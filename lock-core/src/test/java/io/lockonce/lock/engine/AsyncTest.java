package io.lockonce.lock.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.lockonce.lock.AsyncLockHandle;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTimeoutException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class AsyncTest extends LocalFixture {

    private final CompletableFuture<String> work = new CompletableFuture<>();

    @Test
    void twoCallsFromOneThreadExcludeEachOther() {
        CompletableFuture<String> first = engine.executeUntilComplete(KEY, lock -> work);
        assertThatThrownBy(() -> engine.executeUntilComplete(NOW, lock -> work).join())
                .hasCauseInstanceOf(LockTimeoutException.class);
        assertThat(engine.tryAcquire(NOW)).isEmpty();
        work.complete("done");
        assertThat(first.join()).isEqualTo("done");
        assertThat(isFree("k")).isTrue();
    }

    @Test
    void aThreadsLockIsNotReenteredAndNotAwaited() {
        try (LockHandle held = engine.acquire(KEY)) {
            assertThatThrownBy(
                            () -> engine.executeUntilComplete(KEY, lock -> work).join())
                    .hasMessageContaining("held by the calling thread");
            assertThatThrownBy(() -> engine.acquireAsync(NOW).join()).hasCauseInstanceOf(LockTimeoutException.class);
        }
    }

    @Test
    void theCallbackItselfCanNestBlockingCalls() {
        CompletableFuture<Boolean> same = engine.executeAsync(
                KEY,
                lock -> CompletableFuture.completedFuture(engine.execute(NOW, LockHandle::fencingToken)
                        == LockHandle.current().fencingToken()));
        assertThat(same.join()).isTrue();
    }

    @Test
    void cancellingAWaitLeavesNothingAndRunsNothing() {
        AtomicBoolean ran = new AtomicBoolean();
        try (LockHandle taken = rival.acquire(KEY)) {
            engine.acquireAsync(LockRequest.of(List.of("a", "k"))).cancel(false);
            engine.executeAsync(KEY, lock -> CompletableFuture.completedFuture(ran.getAndSet(true)))
                    .cancel(false);
        }
        engine.execute(LockRequest.of(List.of("a", "k")), LockHandle::key);
        assertThat(ran).isFalse();
    }

    @Test
    void aCancelThatRacesTheGrantLeavesNothing() {
        for (int i = 0; i < 2_000; i++) {
            CompletableFuture<AsyncLockHandle> acquiring = engine.acquireAsync(KEY.key("k" + i));
            if (!acquiring.cancel(false)) {
                acquiring.join().close();
            }
        }
        await().until(() -> store.size() == 0);
    }

    @Test
    void cancellingTheResultKeepsTheLockUntilTheWorkEnds() {
        engine.executeUntilComplete(KEY, lock -> work).cancel(true);
        assertThat(work).isNotDone();
        assertThat(isFree("k")).isFalse();
        work.complete("done");
        assertThat(isFree("k")).isTrue();
    }

    @Test
    void aFailureReleasesAndPassesUnwrapped() {
        IOException failure = new IOException();
        assertThatThrownBy(() -> engine.executeAsync(KEY, lock -> CompletableFuture.failedFuture(failure))
                        .join())
                .cause()
                .isSameAs(failure);
        assertThatThrownBy(() -> engine.<String>executeAsync(NOW, lock -> {
                            throw failure;
                        })
                        .join())
                .cause()
                .isSameAs(failure);
        assertThat(isFree("k")).isTrue();
    }

    @Test
    void aLossFailsTheResult() {
        CompletableFuture<String> result = engine.executeAsync(KEY.maxHold(Duration.ofMillis(20)), lock -> {
            lock.onLost(() -> work.complete("stopped"));
            return work;
        });
        assertThatThrownBy(result::join).hasCauseInstanceOf(LockLostException.class);
    }

    @Test
    void anEnclosingHandleIsReenteredOnlyWhileItIsOpen() {
        AsyncLockHandle outer = engine.acquireAsync(KEY).join();
        AsyncLockHandle inner =
                engine.acquireAsync(NOW.keys(List.of("k", "m")), List.of(outer)).join();
        assertThat(inner.fencingTokenOf("k")).isEqualTo(outer.fencingToken());
        outer.close();
        assertThat(isFree("k")).isFalse();
        assertThatThrownBy(() -> engine.acquireAsync(NOW, List.of(outer)).join())
                .hasCauseInstanceOf(LockTimeoutException.class);
        inner.closeAsync().toCompletableFuture().join();
        assertThat(store.size()).isZero();
    }

    @Test
    void theLockLastsUntilBothTheWorkAndTheCallersTransactionHaveEnded() throws Exception {
        inTransaction(() -> {
            CompletableFuture<String> result = engine.executeUntilComplete(KEY, lock -> work);
            assertThat(engine.tryAcquire(KEY)).as("while the work goes on").isEmpty();
            work.complete("done");
            result.join();
            assertThat(isFree("k")).isFalse();
            return engine.execute(NOW, LockHandle::key);
        });
        CompletableFuture<String> later = new CompletableFuture<>();
        inTransaction(() -> engine.executeUntilComplete(NOW, lock -> later));
        assertThat(isFree("k")).isFalse();
        later.complete("done");
    }

    @Test
    void tenThousandWaitersNeedNoThreads() {
        AtomicInteger inside = new AtomicInteger();
        List<CompletableFuture<Integer>> calls;
        try (LockHandle taken = rival.acquire(KEY)) {
            int threads = Thread.activeCount();
            calls = Stream.generate(() -> engine.executeAsync(
                            KEY.waitTime(LockRequest.FOREVER),
                            lock -> CompletableFuture.supplyAsync(inside::incrementAndGet, Runnable::run)))
                    .limit(10_000)
                    .toList();
            assertThat(Thread.activeCount()).isLessThan(threads + 100);
        }
        assertThat(calls.stream().map(CompletableFuture::join)).isSorted().hasSize(10_000);
    }

    @Test
    void callbacksThatWaitForOtherLocksDoNotStarveEachOther() {
        CountDownLatch allInside = new CountDownLatch(100);
        List<CompletableFuture<String>> calls = IntStream.range(0, 100)
                .mapToObj(i -> engine.executeAsync(KEY.key("k" + i), lock -> {
                    allInside.countDown();
                    assertThat(allInside.await(20, TimeUnit.SECONDS)).isTrue();
                    engine.acquireAsync(KEY).join().close();
                    return CompletableFuture.completedFuture(lock.key());
                }))
                .toList();
        assertThat(calls.stream().map(CompletableFuture::join)).doesNotHaveDuplicates();
    }
}

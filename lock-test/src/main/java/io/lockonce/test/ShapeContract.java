package io.lockonce.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.AsyncLockHandle;
import io.lockonce.lock.LockException;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockMode;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTimeoutException;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.spi.Ability;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Several keys, segments, modes and hold times, through the engine. Part of {@link LockBackendContract}. */
public abstract class ShapeContract extends AdministrationContract {

    private final LockRequest now = LockRequest.of(key).waitTime(Duration.ZERO);

    /** For subclasses. */
    protected ShapeContract() {}

    @Test
    void transfersInOppositeDirectionsNeverDeadlock() throws Exception {
        Map<String, AtomicInteger> inside = new ConcurrentHashMap<>();
        List<Callable<Object>> transfers = new ArrayList<>();
        for (LockEngine jvm : List.of(jvm(), jvm())) {
            for (List<String> ends : List.of(List.of("a", "b"), List.of("b", "a"), List.of("c", "b", "a"))) {
                LockRequest request =
                        LockRequest.of(ends.stream().map(key::concat).toList());
                transfers.add(() -> jvm.execute(request, lock -> {
                    for (String each : lock.keys()) {
                        assertThat(inside.computeIfAbsent(each, first -> new AtomicInteger())
                                        .incrementAndGet())
                                .isOne();
                    }
                    Thread.sleep(1);
                    lock.keys()
                            .forEach(each ->
                                    Objects.requireNonNull(inside.get(each)).decrementAndGet());
                    return true;
                }));
            }
        }
        runTogether(transfers, 4);
        assertThat(inside).hasSize(3);
    }

    @Test
    void whenTheThirdOfFiveKeysTimesOutTheOthersAreFree() {
        LockEngine jvm = jvm();
        LockEngine rival = jvm();
        List<String> keys = List.of(key + 1, key + 2, key + 3, key + 4, key + 5);
        try (AsyncLockHandle third = answer(rival.acquireAsync(LockRequest.of(key + 3)))) {
            assertThatThrownBy(() -> jvm.acquire(LockRequest.of(keys).waitTime(Duration.ofMillis(200))))
                    .isInstanceOf(LockTimeoutException.class)
                    .hasMessageContaining(key + 3);
            try (LockHandle others = rival.acquire(now.keys(List.of(key + 1, key + 2, key + 4, key + 5)))) {
                assertThat(others.fencingTokenOf(key + 2)).isPositive();
            }
        }
    }

    @Test
    void everySegmentIsSoldAndNoneTwice() throws Exception {
        int[] stock = {3, 0, 1, 4};
        AtomicInteger sold = new AtomicInteger();
        LockRequest product = LockRequest.of(key).segments(stock.length);
        List<Callable<Object>> buyers = new ArrayList<>();
        for (LockEngine jvm : List.of(jvm(), jvm())) {
            Callable<Object> buyer = () -> jvm.executeOnAnySegment(product, lock -> {
                int left = stock[lock.segment()];
                if (left == 0) {
                    return Optional.empty();
                }
                Thread.sleep(1);
                stock[lock.segment()] = left - 1;
                return Optional.of(sold.incrementAndGet());
            });
            buyers.addAll(List.of(buyer, buyer, buyer));
        }
        runTogether(buyers, 2);
        assertThat(sold).hasValue(8);
        assertThat(stock).containsOnly(0);
    }

    @Test
    void allSegmentsTogetherExcludeEachOne() {
        LockEngine rival = jvm();
        try (LockHandle all = jvm().acquire(LockRequest.of(key).segments(3))) {
            assertThat(rival.tryAcquire(now.segments(3).segmentBy("buyer"))).isEmpty();
            assertThatThrownBy(() -> rival.executeOnAnySegment(now.segments(3), Optional::of))
                    .isInstanceOf(LockTimeoutException.class);
        }
    }

    @Test
    void asynchronousWorkHoldsTheLockUntilItCompletes() {
        LockEngine jvm = jvm();
        CompletableFuture<Long> work = new CompletableFuture<>();
        CompletableFuture<Long> first =
                jvm.executeUntilComplete(LockRequest.of(key), lock -> work.thenApply(any -> lock.fencingToken()));
        CompletableFuture<Long> second =
                jvm.executeAsync(LockRequest.of(key), lock -> CompletableFuture.completedFuture(lock.fencingToken()));
        assertThat(isFreeFor(jvm)).isFalse();
        assertThat(isFreeFor(jvm())).isFalse();
        assertThat(second).isNotDone();

        work.complete(0L);
        assertThat(answer(second)).isGreaterThan(answer(first));
        awaitState(0, 0);
    }

    @Test
    void workThatOutlastsItsMaximumHoldLosesTheLock() {
        LockEngine jvm = jvm();
        assertThatThrownBy(() -> jvm.execute(
                        LockRequest.of(key).maxHold(Duration.ofMillis(50)),
                        lock -> new CountDownLatch(1).await(20, TimeUnit.SECONDS)))
                .isInstanceOf(LockLostException.class)
                .hasMessageContaining("maxHold");
        awaitState(0, 0);
    }

    @Test
    void aMinimumHoldOutlivesTheWorkAndItsJvm() {
        LockEngine jvm = jvm();
        if (refuses(Ability.MIN_HOLD, jvm, LockRequest.of(key).minHold(Duration.ofHours(1)))) {
            return;
        }
        Duration minHold = Duration.ofMillis(1_200);
        LockEngine rival = jvm();
        long before = System.nanoTime();
        jvm.execute(LockRequest.of(key).minHold(minHold).leaseTime(Duration.ofHours(1)), LockHandle::key);
        jvm.close();
        rival.execute(key, LockHandle::key);
        assertThat(Duration.ofNanos(System.nanoTime() - before)).isGreaterThanOrEqualTo(minHold);
    }

    @Test
    void readersOfSeveralJvmsShareAndAWriterFollowsThem() throws Exception {
        LockRequest read = LockRequest.of(key).mode(LockMode.READ);
        LockEngine one = jvm();
        if (refuses(Ability.SHARING, one, read)) {
            return;
        }
        LockEngine other = jvm();
        List<CompletableFuture<AsyncLockHandle>> readers = Stream.of(one, one, one, other, other)
                .map(jvm -> jvm.acquireAsync(read.waitTime(Duration.ZERO)))
                .toList();
        readers.forEach(ContractFixture::answer);
        CompletableFuture<AsyncLockHandle> writer = one.acquireAsync(LockRequest.of(key));
        awaitState(5, 1);
        CompletableFuture<AsyncLockHandle> late = other.acquireAsync(read);
        awaitState(5, 2);

        readers.forEach(reader -> answer(reader).close());
        try (AsyncLockHandle writing = answer(writer)) {
            assertThat(late).isNotDone();
        }
        answer(late).close();
    }

    @Test
    void permitsAreAllUsedAndNeverExceeded() throws Exception {
        LockRequest three = LockRequest.of(key).permits(3);
        LockEngine one = jvm();
        if (refuses(Ability.SHARING, one, three)) {
            return;
        }
        AtomicInteger inside = new AtomicInteger();
        CountDownLatch full = new CountDownLatch(3);
        List<Callable<Object>> users = new ArrayList<>();
        for (LockEngine jvm : List.of(one, jvm())) {
            Callable<Object> user = () -> jvm.execute(three, lock -> {
                assertThat(inside.incrementAndGet()).isLessThanOrEqualTo(3);
                full.countDown();
                assertThat(full.await(20, TimeUnit.SECONDS)).as("three at once").isTrue();
                Thread.sleep(2);
                return inside.decrementAndGet();
            });
            users.addAll(List.of(user, user, user, user));
        }
        runTogether(users, 3);
    }

    /** Returns whether the backend lacks the ability, and if so checks that it refuses the request. */
    private boolean refuses(Ability ability, LockEngine jvm, LockRequest request) {
        if (abilities().contains(ability)) {
            return false;
        }
        assertThatThrownBy(() -> jvm.prepare(request)).isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> jvm.acquire(request))
                .isExactlyInstanceOf(LockException.class)
                .hasMessageContaining("has no");
        return true;
    }
}

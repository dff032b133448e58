package io.lockonce.lock.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SeveralKeysTest extends LocalFixture {

    private static final LockRequest TWO = KEY.segments(2);

    @Test
    void aThousandKeysAreTakenTogether() {
        List<String> keys = IntStream.range(0, 1_000).mapToObj(i -> "k" + i).toList();
        try (LockHandle lock = engine.acquire(NOW.keys(keys))) {
            assertThat(store.size()).isEqualTo(1_000);
            assertThat(lock.keys()).isSorted().hasSameElementsAs(keys);
            assertThatThrownBy(lock::fencingToken).hasMessageContaining("fencingTokenOf");
            assertThatThrownBy(() -> lock.fencingTokenOf("other")).isInstanceOf(IllegalArgumentException.class);
        }
        assertThat(store.size()).isZero();
    }

    @Test
    void nothingAfterAnAwaitedKeyIsHeldMeanwhile() throws Exception {
        Future<String> all;
        try (LockHandle middle = rival.acquire(KEY.key("b"))) {
            all = elsewhere(() -> engine.execute(LockRequest.of(List.of("c", "b", "a")), LockHandle::key));
            await().until(() ->
                    !store.inspect("b").toCompletableFuture().join().waiters().isEmpty());
            assertThat(isFree("a")).isFalse();
            assertThat(isFree("c")).isTrue();
        }
        assertThat(all.get()).isEqualTo("a");
    }

    @Test
    void aNestedRequestReentersWhatItHasAndAFailureLeavesThat() {
        try (LockHandle outer = engine.acquire(LockRequest.of(List.of("a", "b")));
                LockHandle taken = rival.acquire(KEY.key("d"))) {
            try (LockHandle inner = engine.acquire(NOW.keys(List.of("b", "c")))) {
                assertThat(inner.fencingTokenOf("b")).isEqualTo(outer.fencingTokenOf("b"));
            }
            assertThat(engine.tryAcquire(NOW.keys(List.of("b", "c", "d")))).isEmpty();
            assertThat(isFree("b")).isFalse();
            assertThat(isFree("c")).isTrue();
        }
    }

    @Test
    void anInterruptReleasesWhatWasGathered() throws Exception {
        try (LockHandle last = rival.acquire(KEY.key("b"))) {
            Future<?> all = elsewhere(() -> engine.acquire(LockRequest.of(List.of("a", "b"))));
            await().until(() ->
                    !store.inspect("b").toCompletableFuture().join().waiters().isEmpty());
            all.cancel(true);
            await().until(() -> isFree("a"));
        }
    }

    @Test
    void buyersInTransactionsMoveOnToEachOthersEmptySegments() throws Exception {
        CyclicBarrier bothInside = new CyclicBarrier(2);
        Callable<Optional<Object>> buyer = () -> inTransaction(() -> {
            AtomicBoolean first = new AtomicBoolean(true);
            return engine.executeOnAnySegment(TWO.waitTime(Duration.ofSeconds(5)), lock -> {
                if (first.getAndSet(false)) {
                    bothInside.await();
                }
                return Optional.empty();
            });
        });
        Future<Optional<Object>> other = elsewhere(buyer);
        assertThat(buyer.call()).isEmpty();
        assertThat(other.get()).isEmpty();
    }

    @Test
    void aTransactionKeepsTheSegmentThatItTookFromAndUsesItAgain() throws Exception {
        inTransaction(() -> {
            Optional<String> first = engine.executeOnAnySegment(KEY.segments(50), lock -> Optional.of(lock.key()));
            assertThat(isFree(first.orElseThrow())).isFalse();
            assertThat(engine.executeOnAnySegment(KEY.segments(50), lock -> Optional.of(lock.key())))
                    .isEqualTo(first);
            return null;
        });
    }

    @Test
    void aSegmentThatStaysTakenIsATimeoutAndNotSoldOut() {
        List<Integer> asked = new ArrayList<>();
        try (LockHandle taken = rival.acquire(TWO.segment(1))) {
            assertThatThrownBy(() -> engine.executeOnAnySegment(TWO.waitTime(Duration.ofMillis(50)), lock -> {
                        asked.add(lock.segment());
                        return Optional.empty();
                    }))
                    .isInstanceOf(LockTimeoutException.class);
        }
        assertThat(asked).containsExactly(0);
    }

    @Test
    void aWaiterGetsWhicheverSegmentComesFree() throws Exception {
        LockRequest eight = KEY.segments(8);
        List<LockHandle> taken = IntStream.range(0, 8)
                .mapToObj(i -> rival.acquire(eight.segment(i)))
                .toList();
        Future<Optional<Integer>> buyer =
                elsewhere(() -> engine.executeOnAnySegment(eight, lock -> Optional.of(lock.segment())));
        await().until(() -> eight.keys().stream()
                .anyMatch(key -> !store.inspect(key)
                        .toCompletableFuture()
                        .join()
                        .waiters()
                        .isEmpty()));
        taken.get(5).close();
        assertThat(buyer.get()).contains(5);
        taken.forEach(LockHandle::close);
    }
}

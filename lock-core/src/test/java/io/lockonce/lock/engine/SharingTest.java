package io.lockonce.lock.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.AsyncLockHandle;
import io.lockonce.lock.LockException;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockMode;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTimeoutException;
import io.lockonce.lock.spi.Claim;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SharingTest extends LocalFixture {

    private static final LockRequest READ = KEY.mode(LockMode.READ);

    @Test
    void aWriterMayReadAndStaysExclusive() {
        try (LockHandle write = engine.acquire(KEY);
                LockHandle read = engine.acquire(READ)) {
            assertThat(read.fencingToken()).isEqualTo(write.fencingToken());
            assertThat(rival.tryAcquire(READ.waitTime(Duration.ZERO))).isEmpty();
        }
    }

    @Test
    void anUpgradeFailsAtOnceAndKeepsTheShare() {
        try (LockHandle read = engine.acquire(READ)) {
            assertThatThrownBy(() -> engine.acquire(KEY.waitTime(LockRequest.FOREVER)))
                    .isExactlyInstanceOf(LockException.class)
                    .hasMessageContaining("cannot be upgraded");
            assertThat(read.isHeld()).isTrue();
        }
    }

    @Test
    void aNestedCallSharesItsCallersPermit() {
        LockRequest two = NOW.permits(2);
        try (LockHandle outer = engine.acquire(two);
                LockHandle inner = engine.acquire(two);
                LockHandle second = rival.acquire(two)) {
            assertThat(engine.acquireAsync(two))
                    .failsWithin(Duration.ofSeconds(10))
                    .withThrowableThat()
                    .withCauseInstanceOf(LockTimeoutException.class);
        }
    }

    @Test
    void readersThatDoNotWaitAreNeverRefusedByEachOther() throws Exception {
        List<Future<Integer>> readers = IntStream.range(0, 8)
                .mapToObj(i -> elsewhere(() -> {
                    for (int round = 0; round < 500; round++) {
                        engine.execute(READ.waitTime(Duration.ZERO), LockHandle::key);
                    }
                    return i;
                }))
                .toList();
        for (int i = 0; i < readers.size(); i++) {
            assertThat(readers.get(i).get()).isEqualTo(i);
        }
    }

    @Test
    void readersBehindAWriterAllEnterAfterIt() {
        AsyncLockHandle writer = rival.acquireAsync(KEY).join();
        List<CompletableFuture<AsyncLockHandle>> readers =
                Stream.generate(() -> engine.acquireAsync(READ)).limit(300).toList();
        assertThat(store.inspect("k").toCompletableFuture().join().waiters()).hasSize(64);
        writer.close();
        readers.forEach(CompletableFuture::join);
        assertThat(store.inspect("k").toCompletableFuture().join().holders()).hasSize(300);
        readers.forEach(reader -> reader.join().close());
    }

    @Test
    void aDrainTellsAReaderThatOutlastsIt() {
        AsyncLockHandle reader = engine.acquireAsync(READ).join();
        engine.drain();
        assertThatThrownBy(reader::close).isInstanceOf(LockLostException.class).hasMessageContaining("shutdown-grace");
        String owner = store.inspect("k").toCompletableFuture().join().holders().get(0);
        store.release(new Claim("k", owner, Duration.ZERO));
    }

    @Test
    void aSeededMixOfShapesNeverBreaksALimit() throws Exception {
        Map<String, List<Integer>> inside =
                Map.of("a", new ArrayList<>(), "b", new ArrayList<>(), "c", new ArrayList<>());
        AtomicInteger entries = new AtomicInteger();
        List<Future<Integer>> workers = IntStream.range(0, 8)
                .mapToObj(seed -> elsewhere(() -> {
                    Random random = new Random(seed);
                    for (int i = 0; i < 250; i++) {
                        int limit = List.of(1, 2, 3, Claim.READER).get(random.nextInt(4));
                        LockRequest request = (limit == Claim.READER ? READ : KEY.permits(limit))
                                .keys(random.ints(2, 'a', 'd')
                                        .mapToObj(Character::toString)
                                        .toList())
                                .waitTime(
                                        Duration.ofMillis(List.of(0, 1, 30_000).get(random.nextInt(3))));
                        Optional<LockHandle> lock = (seed % 2 == 0 ? engine : rival).tryAcquire(request);
                        assertThat(lock.isPresent()
                                        || request.waitTime().orElseThrow().toSeconds() == 0)
                                .as("no deadlock")
                                .isTrue();
                        lock.ifPresent(held -> visit(inside, held, limit, entries));
                    }
                    return seed;
                }))
                .toList();
        for (Future<Integer> worker : workers) {
            worker.get();
        }
        assertThat(entries).hasValueGreaterThan(500);
    }

    private static void visit(
            Map<String, List<Integer>> inside, LockHandle lock, Integer limit, AtomicInteger entries) {
        try (lock) {
            synchronized (inside) {
                for (String key : lock.keys()) {
                    inside.get(key).add(limit);
                    assertThat(inside.get(key)).hasSizeLessThanOrEqualTo(Collections.min(inside.get(key)));
                }
            }
            Thread.yield();
            entries.incrementAndGet();
            synchronized (inside) {
                lock.keys().forEach(key -> inside.get(key).remove(limit));
            }
        }
    }
}

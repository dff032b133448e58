package io.lockonce.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTimeoutException;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spi.Renewal;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What every backend must do. One that is reached over a network extends {@link RemoteLockBackendContract}. */
public abstract class LockBackendContract extends ShapeContract {

    /** For subclasses. */
    protected LockBackendContract() {}

    /** Returns how many keys the leak test locks. The system property {@code lockonce.keys} overrides it. */
    protected int distinctKeys() {
        return 20_000;
    }

    /** Returns how many keys are awaited at once, each by a thread of its own. */
    protected int awaitedKeys() {
        return 5_000;
    }

    /** Returns text that the backend itself puts around keys, which a key must be able to contain. */
    protected List<String> reservedSuffixes() {
        return List.of();
    }

    @Test
    void holdersNeverOverlapAndTheirTokensRise() throws Exception {
        AtomicInteger inside = new AtomicInteger();
        List<Long> tokens = new CopyOnWriteArrayList<>();
        List<Callable<Object>> holders = new ArrayList<>();
        for (LockEngine jvm : List.of(jvm(), jvm(), jvm())) {
            Callable<Object> holder = () -> jvm.execute(key, lock -> {
                assertThat(inside.incrementAndGet()).isOne();
                tokens.add(lock.fencingToken());
                Thread.sleep(1);
                return inside.decrementAndGet();
            });
            holders.addAll(Collections.nCopies(4, holder));
        }
        runTogether(holders, 25);
        assertThat(tokens).hasSize(300).isSorted().doesNotHaveDuplicates();
    }

    @Test
    void anAcquireThatRunsTwiceIsOneAcquisition() {
        LockBackend backend = bareBackend(LONG_LEASE);
        Claim claim = claim(LONG_LEASE);
        AcquireOutcome.Granted first = (AcquireOutcome.Granted) answer(backend.acquire(claim, true));
        AcquireOutcome.Granted second = (AcquireOutcome.Granted) answer(backend.acquire(claim, true));
        assertThat(second.token()).isEqualTo(first.token());
        assertThat(state().holders()).containsExactly(claim.owner());

        answer(backend.release(claim));
        assertThat(isFreeFor(jvm())).isTrue();
    }

    @Test
    void aFormerHolderCanNeitherRenewNorReleaseTheNextHoldersLock() {
        LockBackend backend = bareBackend(LONG_LEASE);
        Claim former = claim(LONG_LEASE);
        Claim next = claim(LONG_LEASE);
        answer(backend.acquire(former, true));
        answer(backend.release(former));
        answer(backend.acquire(next, true));

        assertThat(answer(backend.renew(List.of(former, next))))
                .hasExactlyElementsOfTypes(Renewal.Gone.class, Renewal.Extended.class);
        answer(backend.release(former));
        answer(backend.cancel(former));
        assertThat(state().holders()).containsExactly(next.owner());
        answer(backend.release(next));
    }

    @Test
    void aRenewalThatRacesAReleaseDoesNotBringTheLockBack() {
        LockBackend backend = bareBackend(LONG_LEASE);
        for (int i = 0; i < 20; i++) {
            Claim claim = claim(LONG_LEASE);
            assertThat(answer(backend.acquire(claim, true))).isInstanceOf(AcquireOutcome.Granted.class);
            var before = backend.renew(List.of(claim));
            var release = backend.release(claim);
            var after = backend.renew(List.of(claim));
            answer(before.thenCompose(x -> release).thenCompose(x -> after));
            assertThat(state().holders()).isEmpty();
        }
    }

    @Test
    void aLiveHolderKeepsTheLockForLongerThanItsLease() {
        LockEngine rival = jvm();
        try (LockHandle lock = jvm(port -> port, shortLease()).acquire(LockRequest.of(key))) {
            assertThat(tryFor(shortLease().multipliedBy(2), rival)).isEmpty();
            assertThat(lock.isHeld()).isTrue();
        }
    }

    @Test
    void aHolderThatOutlastsShutdownIsToldAndItsLeaseLapses() throws Exception {
        LockEngine rival = jvm();
        LockEngine closing = jvm(port -> port, shortLease().multipliedBy(2));
        Future<Boolean> holder = holdInBackground(closing, () -> sleepUntilInterrupted());

        closing.close();
        assertThatThrownBy(holder::get).hasCauseInstanceOf(LockLostException.class);
        assertThat(isFreeFor(rival)).isFalse();
        assertThat(tryFor(shortLease().multipliedBy(4), rival)).hasValueSatisfying(LockHandle::close);
    }

    @Test
    void aWaitThatEndsLeavesNothingBehind() {
        LockEngine rival = jvm();
        try (LockHandle lock = jvm().acquire(LockRequest.of(key))) {
            assertThat(isFreeFor(rival)).isFalse();
            assertThatThrownBy(() -> rival.acquire(LockRequest.of(key).waitTime(Duration.ofMillis(200))))
                    .isInstanceOf(LockTimeoutException.class)
                    .hasMessageContaining(key);
            awaitState(1, 0);
        }
        eventually().untilAsserted(() -> assertThat(entriesInStore()).noneMatch(entry -> entry.contains(key)));
    }

    @Test
    void jvmsEnterInTheOrderInWhichTheyAsked() throws Exception {
        List<Integer> order = new CopyOnWriteArrayList<>();
        List<Future<Boolean>> waiters = new ArrayList<>();
        List<LockEngine> jvms = Stream.generate(this::jvm).limit(4).toList();
        try (LockHandle lock = jvm().acquire(LockRequest.of(key))) {
            for (LockEngine jvm : jvms) {
                int place = waiters.size();
                LockRequest endless = LockRequest.of(key).waitTime(LockRequest.FOREVER);
                waiters.add(inBackground(() -> jvm.execute(endless, next -> order.add(place))));
                awaitState(1, waiters.size());
            }
        }
        awaitAll(waiters);
        assertThat(order).containsExactly(0, 1, 2, 3);
    }

    @Test
    void aBusyJvmDoesNotStarveAnother() throws Exception {
        LockEngine busy = jvm();
        LockEngine rival = jvm();
        AtomicInteger turns = new AtomicInteger();
        AtomicBoolean done = new AtomicBoolean();
        List<Future<Integer>> workers = new ArrayList<>();
        rival.execute(key, lock -> 0);
        for (int i = 0; i < 8; i++) {
            workers.add(inBackground(() -> {
                while (!done.get()) {
                    busy.execute(key, lock -> {
                        Thread.sleep(2);
                        return turns.incrementAndGet();
                    });
                }
                return 0;
            }));
        }
        eventually().until(() -> turns.get() > 20);

        int before = turns.get();
        int overtaken = rival.execute(key, lock -> turns.get()) - before;
        done.set(true);
        // About 250 ms of the busy JVM's work. It is counted in calls, so a slow machine changes nothing.
        assertThat(overtaken).isLessThan(125);
        awaitAll(workers);
    }

    @Test
    void thousandsOfKeysCanBeAwaitedAtOnce() throws Exception {
        int keys = Integer.getInteger("lockonce.waiters", awaitedKeys());
        LockEngine holder = jvm();
        LockEngine rival = jvm();
        List<LockHandle> held = new ArrayList<>();
        for (int i = 0; i < keys; i++) {
            held.add(holder.acquire(LockRequest.of(i == 0 ? key : key + i)));
        }
        List<Future<Long>> waiters = new ArrayList<>();
        CountDownLatch asking = new CountDownLatch(keys);
        for (int i = keys - 1; i >= 0; i--) {
            LockRequest request = LockRequest.of(held.get(i).key()).waitTime(Duration.ofMinutes(2));
            waiters.add(0, inBackground(() -> {
                asking.countDown();
                return rival.execute(request, LockHandle::fencingToken);
            }));
        }
        asking.await();
        awaitState(1, 1);

        assertThat(waiters).noneMatch(Future::isDone);
        held.forEach(LockHandle::close);
        for (int i = 0; i < keys; i++) {
            assertThat(waiters.get(i).get()).isGreaterThan(held.get(i).fencingToken());
        }
    }

    @Test
    void aNestedCallReentersWithTheSameToken() {
        LockEngine jvm = jvm();
        LockEngine rival = jvm();
        try (LockHandle outer = jvm.acquire(LockRequest.of(key))) {
            assertThat(jvm.execute(key, LockHandle::fencingToken)).isEqualTo(outer.fencingToken());
            assertThat(isFreeFor(rival)).isFalse();
        }
        assertThat(isFreeFor(rival)).isTrue();
    }

    @Test
    void workThatEndsInterruptedReleasesTheLockAndKeepsTheFlag() {
        LockEngine rival = jvm();
        jvm().execute(key, lock -> {
            Thread.currentThread().interrupt();
            return 0;
        });
        assertThat(Thread.interrupted()).isTrue();
        assertThat(isFreeFor(rival)).isTrue();
    }

    @Test
    void keysThatLookAlikeAreSeparateLocks() {
        List<String> keys = new ArrayList<>(List.of(
                "a",
                "a/0",
                "a%2F0",
                "A",
                "a ",
                " a",
                ".",
                "..",
                "/",
                "}a",
                "{a}",
                "a*",
                "a'\"\\",
                "a\n",
                "a\0",
                "订单",
                "😀",
                "😁",
                "é",
                "e\u0301",
                "x".repeat(1024),
                "x".repeat(1023) + "y",
                "订".repeat(341)));
        reservedSuffixes().forEach(suffix -> keys.add("a" + suffix));
        LockEngine holder = jvm();
        LockEngine rival = jvm();
        List<LockHandle> held = keys.stream()
                .map(each -> holder.acquire(LockRequest.of(each).waitTime(Duration.ZERO)))
                .toList();
        for (LockHandle lock : held) {
            LockRequest request = LockRequest.of(lock.key()).waitTime(Duration.ZERO);
            assertThat(rival.tryAcquire(request)).as(lock.key()).isEmpty();
            lock.close();
            assertThat(rival.tryAcquire(request)).as(lock.key()).hasValueSatisfying(LockHandle::close);
        }
    }

    @Test
    @Timeout(value = 30, unit = TimeUnit.MINUTES)
    void distinctKeysLeaveHeapAndStoreNoLarger() throws Exception {
        int keys = Integer.getInteger("lockonce.keys", distinctKeys());
        LockEngine jvm = jvm();
        lockEachOnce(jvm, key + "-warm-", 2_000);
        int entries = entriesInStore().size();
        long heap = usedHeap();

        lockEachOnce(jvm, key + "-", keys);

        eventually().untilAsserted(() -> assertThat(entriesInStore()).hasSizeLessThanOrEqualTo(entries));
        // One leaked key is over 80 bytes by its text alone.
        eventually().untilAsserted(() -> assertThat(usedHeap() - heap).isLessThan(1_000_000));
    }

    private void lockEachOnce(LockEngine jvm, String prefix, int keys) throws Exception {
        AtomicInteger next = new AtomicInteger();
        Callable<Object> worker = () -> {
            for (int i = next.getAndIncrement(); i < keys; i = next.getAndIncrement()) {
                jvm.execute(prefix + i, LockHandle::fencingToken);
            }
            return 0;
        };
        runTogether(Collections.nCopies(32, worker), 1);
    }

    private static long usedHeap() {
        ManagementFactory.getMemoryMXBean().gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    static boolean sleepUntilInterrupted() throws InterruptedException {
        return new CountDownLatch(1).await(2, TimeUnit.MINUTES);
    }
}

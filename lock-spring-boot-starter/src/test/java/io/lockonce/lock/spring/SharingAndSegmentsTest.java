package io.lockonce.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockMode;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.LockTimeoutException;
import io.lockonce.test.server.Loopback;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class SharingAndSegmentsTest {

    private final ApplicationContextRunner app = TestApps.local().withBean(Shop.class);

    static class Shop {

        @DistributedLock(name = "account", key = "{#from, #to}")
        public List<String> transfer(Long from, Long to) {
            return LockHandle.current().keys();
        }

        @DistributedLock(name = "account", key = "#ids")
        public List<String> audit(Object ids) {
            return LockHandle.current().keys();
        }

        @DistributedLock(name = "stock", key = "#id", segments = 1_000, segmentBy = "#user")
        public String byHash(int id, long user) {
            return LockHandle.current().segment() + " " + LockHandle.current().key();
        }

        @DistributedLock(name = "stock", segments = 3, allSegments = true)
        public List<String> restock() {
            return LockHandle.current().keys();
        }

        @DistributedLock(
                name = "stock",
                segments = 3,
                anySegment = true,
                waitTime = "0",
                onTimeout = OnTimeout.FALLBACK,
                fallback = "busy")
        public Optional<Integer> take(List<Integer> asked, int full) {
            asked.add(LockHandle.current().segment());
            return Optional.of(LockHandle.current().segment()).filter(segment -> segment == full);
        }

        Optional<Integer> busy(List<Integer> asked, int full) {
            return Optional.of(-1);
        }

        @DistributedLock(name = "page", mode = LockMode.READ, waitTime = "0")
        public String read(Supplier<String> inside) {
            return inside.get();
        }

        @DistributedLock(name = "job", minHold = "1h")
        public void job(AtomicInteger runs) {
            runs.incrementAndGet();
        }

        @DistributedLock(name = "future", waitTime = "0")
        public CompletableFuture<String> future(CompletableFuture<String> work) {
            return work;
        }

        @DistributedLock(name = "future", waitTime = "0", onTimeout = OnTimeout.SKIP)
        public CompletionStage<Optional<String>> futureOrNothing() {
            return CompletableFuture.completedFuture(Optional.of("ran"));
        }
    }

    @Test
    void aCollectionLocksEachOfItsElements() {
        app.run(context -> {
            Shop shop = context.getBean(Shop.class);
            assertThat(shop.transfer(2L, 1L)).containsExactly("account:1", "account:2");
            assertThat(shop.transfer(1L, 1L)).containsExactly("account:1");
            assertThat(shop.audit(new long[] {7, 3})).containsExactly("account:3", "account:7");
            assertThatThrownBy(() -> shop.transfer(1L, null)).hasMessageContaining("an element of its value is null");
            assertThatThrownBy(() -> shop.audit(Set.of())).hasMessageContaining("its value is empty");
            assertThatThrownBy(() -> shop.audit(new byte[] {1, 2})).hasMessageContaining("byte[]");
        });
    }

    @Test
    void segmentsAreTakenByHashOrAllTogether() {
        app.run(context -> {
            assertThat(context.getBean(Shop.class).byHash(7, 123456789)).isEqualTo("262 stock:7#262");
            assertThat(context.getBean(Shop.class).restock()).containsExactly("stock#0", "stock#1", "stock#2");
        });
    }

    @Test
    void theMethodIsOfferedSegmentsUntilOneHasStock() {
        app.run(context -> {
            Shop shop = context.getBean(Shop.class);
            List<Integer> asked = new ArrayList<>();
            assertThat(shop.take(asked, 9)).isEmpty();
            assertThat(asked).containsExactlyInAnyOrder(0, 1, 2);
            assertThat(shop.take(asked, 1)).contains(1);
            try (LockHandle taken = context.getBean(LockTemplate.class)
                    .acquireAsync(LockRequest.of("stock#1"))
                    .join()) {
                assertThat(shop.take(asked, 1)).as("the fallback").contains(-1);
            }
        });
    }

    @Test
    void readersShare() {
        app.run(context -> {
            Shop shop = context.getBean(Shop.class);
            LockTemplate locks = context.getBean(LockTemplate.class);
            assertThat(shop.read(() ->
                            TestApps.elsewhere(() -> shop.read(() -> "free: " + TestApps.isFree(locks, "page")))))
                    .isEqualTo("free: false");
        });
    }

    @Test
    void aMinimumHoldSkipsTheNextCall() {
        app.run(context -> {
            AtomicInteger runs = new AtomicInteger();
            context.getBean(Shop.class).job(runs);
            context.getBean(Shop.class).job(runs);
            assertThat(runs).hasValue(1);
        });
    }

    @Test
    void aFutureHoldsTheLockEvenAgainstItsOwnThreadAndAfterACancel() {
        app.run(context -> {
            Shop shop = context.getBean(Shop.class);
            CompletableFuture<String> work = new CompletableFuture<>();
            shop.future(work).cancel(true);
            assertThatThrownBy(shop.future(work)::join).hasCauseInstanceOf(LockTimeoutException.class);
            assertThat(shop.futureOrNothing().toCompletableFuture().join()).isEmpty();
            work.complete("done");
            assertThat(shop.future(work).join()).isEqualTo("done");
            assertThat(shop.futureOrNothing().toCompletableFuture().join()).contains("ran");
        });
    }

    @Test
    void aBackendWithoutTheAbilityStopsStartUp() {
        TestApps.assertRefused(
                TestApps.bare()
                        .withBean(Shop.class)
                        .withPropertyValues(
                                "lockonce.lock.zookeeper.connect-string=" + Loopback.HOST + ":" + Loopback.freePort()),
                "backend zookeeper has no minHold");
    }
}

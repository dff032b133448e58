package io.lockonce.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.local.LocalLockBackend;
import io.lockonce.lock.spi.LockBackend;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** The engine among an application's other beans and contexts. */
class ContextTest {

    private final LocalLockBackend first = new LocalLockBackend();
    private final LocalLockBackend second = new LocalLockBackend();

    @Test
    void thePrimaryOfTwoBackendsWithOneNameIsUsed() {
        TestApps.bare()
                .withBean("first", LockBackend.class, () -> first, bean -> bean.setPrimary(true))
                .withBean("second", LockBackend.class, () -> second)
                .run(context -> assertThat(context.getBean(LockTemplate.class)
                                .<Integer, RuntimeException>execute("k", lock -> first.size()))
                        .isOne());
    }

    @Test
    void twoBackendsWithOneNameAndNoPrimaryAreRefused() {
        TestApps.assertRefused(
                TestApps.bare()
                        .withBean("first", LockBackend.class, () -> first)
                        .withBean("second", LockBackend.class, () -> second),
                "first",
                "second",
                "@Primary");
    }

    @Test
    void aChildThatClosesLeavesItsParentsEngineRunning() {
        TestApps.local().run(parent -> {
            TestApps.local().withParent(parent).run(child -> assertThat(child).hasNotFailed());

            assertThat(parent.getBean(LockTemplate.class).execute("k", LockHandle::isHeld))
                    .isTrue();
        });
    }

    static Stream<Executor> executorsThatAwaitTermination() {
        ThreadPoolTaskExecutor pool = new ThreadPoolTaskExecutor();
        ThreadPoolTaskScheduler scheduler = new ThreadPoolTaskScheduler();
        Stream.of(pool, scheduler).forEach(each -> {
            each.setWaitForTasksToCompleteOnShutdown(true);
            each.setAwaitTerminationSeconds(30);
        });
        SimpleAsyncTaskExecutor simple = new SimpleAsyncTaskExecutor();
        simple.setTaskTerminationTimeout(30_000);
        return Stream.of(pool, scheduler, simple);
    }

    @ParameterizedTest
    @MethodSource("executorsThatAwaitTermination")
    void aJobThatShutdownWaitsForCanTakeASecondLock(Executor executor) {
        TestApps.local().withBean(Executor.class, () -> executor).run(context -> {
            LockTemplate locks = context.getBean(LockTemplate.class);
            CompletableFuture<Boolean> entered = new CompletableFuture<>();
            CompletableFuture<Boolean> mayGoOn = new CompletableFuture<>();
            CompletableFuture<Boolean> job = CompletableFuture.supplyAsync(
                    () -> locks.execute(
                                    "first",
                                    lock -> entered.complete(true)
                                            && mayGoOn.join()
                                            && locks.execute("second", LockHandle::isHeld))
                            && locks.execute("third", LockHandle::isHeld),
                    executor);
            entered.join();

            Thread closing = new Thread(context::close);
            closing.start();
            await().until(() ->
                    closing.getState() == Thread.State.WAITING || closing.getState() == Thread.State.TIMED_WAITING);
            mayGoOn.complete(true);
            closing.join();

            assertThat(job.join()).isTrue();
        });
    }

    static class Stock {

        @DistributedLock(name = "stock", segments = 8, segmentBy = "#p0")
        public void sell(long buyer) {}

        @DistributedLock(name = "stock", segments = 4, allSegments = true)
        public void restock() {}
    }

    @Test
    void oneLockWithTwoNumbersOfSegmentsIsRefused() {
        TestApps.assertRefused(TestApps.local().withBean(Stock.class), "sell", "restock", "segments");
    }
}

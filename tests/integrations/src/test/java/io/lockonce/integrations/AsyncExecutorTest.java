package io.lockonce.integrations;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.idempotent.Idempotent;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;

/** Holding {@code @Async} calls back until the commit neither reorders them, loses them nor blocks their caller. */
class AsyncExecutorTest {

    @AutoClose
    private static final App APP =
            App.of(Setup.class, Tasks.class, Orders.class).start();

    private final Tasks tasks = APP.bean(Tasks.class);
    private final List<Integer> ran = new CopyOnWriteArrayList<>();

    @EnableAsync
    static class Setup {
        @Bean
        static ExecutorService single() {
            return Executors.newSingleThreadExecutor();
        }

        @Bean
        static Executor limited() {
            SimpleAsyncTaskExecutor executor = new SimpleAsyncTaskExecutor();
            executor.setConcurrencyLimit(2);
            return executor;
        }
    }

    static class Tasks {
        @Async("single")
        public void inOrder(Runnable task) {
            task.run();
        }

        @Async("single")
        public CompletableFuture<String> quote() {
            return CompletableFuture.completedFuture("9.90");
        }

        @Async("limited")
        public void limited(Runnable task) {
            task.run();
        }
    }

    static class Orders {
        @Idempotent(name = "order", key = "#key", payload = "#key")
        public String place(String key, Supplier<String> work) {
            return work.get();
        }

        @Idempotent(name = "later", key = "#key", transactional = false)
        public CompletionStage<String> later(String key) {
            return CompletableFuture.completedStage(Runs.result(key));
        }
    }

    @Test
    void tasksKeepTheirOrderAndMakeWayForAFutureThatTheCallerAwaits() {
        String quote = APP.bean(Orders.class).place(Runs.newKey(), () -> {
            IntStream.rangeClosed(1, 4).forEach(number -> tasks.inOrder(() -> ran.add(number)));
            return tasks.quote().orTimeout(20, TimeUnit.SECONDS).join();
        });

        assertThat(quote).isEqualTo("9.90");
        assertThat(ran).containsExactly(1, 2, 3, 4);
    }

    @Test
    void moreTasksThanAConcurrencyLimitAllRun() {
        APP.bean(Orders.class).place(Runs.newKey(), () -> {
            IntStream.rangeClosed(1, 3).forEach(number -> tasks.limited(() -> ran.add(number)));
            return "placed";
        });

        Background.eventually().untilAsserted(() -> assertThat(ran).containsExactlyInAnyOrder(1, 2, 3));
    }

    @Test
    void aMinimalStageIsRecorded() {
        String key = Runs.newKey();

        assertThat(APP.bean(Orders.class).later(key).toCompletableFuture().join())
                .isEqualTo("run 1");
        assertThat(APP.bean(Orders.class).later(key).toCompletableFuture().join())
                .isEqualTo("run 1");
    }
}

package io.lockonce.lock.spring.internal.boot;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.scheduling.concurrent.ExecutorConfigurationSupport;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/**
 * The executors that are set to finish their tasks at shutdown. Spring waits for those only when it destroys beans,
 * after the engine and the stores' clients have stopped, so the engine waits for them first. Spring has no getters for
 * these settings.
 */
final class AwaitedExecutors {

    private static final String WAITS = "waitForTasksToCompleteOnShutdown";
    private static final String POOL_LIMIT = "awaitTerminationMillis";
    private static final String SIMPLE_LIMIT = "taskTerminationTimeout";
    private static final String THREADS = "activeThreads";

    private AwaitedExecutors() {}

    /** Waits until each executor is idle or its own time limit has passed. {@code grace} is the default limit. */
    static void await(ConfigurableListableBeanFactory beans, Duration grace) {
        long start = System.nanoTime();
        List<Object> singletons = Stream.of(beans.getSingletonNames())
                .map(beans::getSingleton)
                .filter(Executor.class::isInstance)
                .toList();
        while (!Thread.currentThread().isInterrupted()) {
            long waited = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
            if (singletons.stream().noneMatch(each -> isBusy(each) && waited < limitOf(each, grace))) {
                return;
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
        }
    }

    static void registerHints(RuntimeHints hints) {
        hints.reflection()
                .registerType(
                        ExecutorConfigurationSupport.class,
                        type -> type.withField(WAITS).withField(POOL_LIMIT))
                .registerType(
                        SimpleAsyncTaskExecutor.class,
                        type -> type.withField(SIMPLE_LIMIT).withField(THREADS));
    }

    private static boolean isBusy(Object executor) {
        if (executor instanceof ThreadPoolTaskExecutor pool) {
            return Boolean.TRUE.equals(field(pool, WAITS)) && pool.getQueueSize() + pool.getActiveCount() > 0;
        } else if (executor instanceof ThreadPoolTaskScheduler scheduler) {
            return Boolean.TRUE.equals(field(scheduler, WAITS)) && scheduler.getActiveCount() > 0;
        }
        return executor instanceof SimpleAsyncTaskExecutor
                && field(executor, SIMPLE_LIMIT) instanceof Long limit
                && limit > 0
                && field(executor, THREADS) instanceof Set<?> threads
                && !threads.isEmpty();
    }

    private static long limitOf(Object executor, Duration grace) {
        Object limit = field(executor, executor instanceof SimpleAsyncTaskExecutor ? SIMPLE_LIMIT : POOL_LIMIT);
        return limit instanceof Long millis && millis > 0 ? millis : grace.toMillis();
    }

    private static @Nullable Object field(Object executor, String name) {
        DirectFieldAccessor fields = new DirectFieldAccessor(executor);
        return fields.isReadableProperty(name) ? fields.getPropertyValue(name) : null;
    }
}

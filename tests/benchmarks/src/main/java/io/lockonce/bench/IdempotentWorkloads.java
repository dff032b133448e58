package io.lockonce.bench;

import io.lockonce.idempotent.IdempotencyInProgressException;
import io.lockonce.idempotent.IdempotencyRequest;
import io.lockonce.idempotent.IdempotencyTemplate;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionService;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ApplicationContext;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionOperations;
import org.springframework.transaction.support.TransactionTemplate;

/** The idempotent calls of the scaling table, in an application with default settings. Each checks that it ran once. */
final class IdempotentWorkloads {

    private static final int ITEMS_IN_A_KILOBYTE = 10;

    private final IdempotencyTemplate template;
    private final TransactionOperations transaction;
    private final IntConsumer reset;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final AtomicInteger runs = new AtomicInteger();

    @EnableAutoConfiguration
    static class Application {}

    /** About 100 bytes of JSON. */
    record Item(long number, String text) {}

    record Order(List<Item> items) {}

    /** The reset empties the store, and leaves that many unpaid orders where there is a table for them. */
    private IdempotentWorkloads(ApplicationContext context, IntConsumer reset) {
        template = context.getBean(IdempotencyTemplate.class);
        transaction = context.getBean(TransactionTemplate.class);
        this.reset = reset;
    }

    static IdempotentWorkloads onRedis(String port) {
        ApplicationContext context = Payments.startOnRedis(Application.class, port);
        StringRedisTemplate redis = context.getBean(StringRedisTemplate.class);
        return new IdempotentWorkloads(
                context,
                orders -> redis.execute(
                        connection -> {
                            connection.serverCommands().flushDb();
                            return true;
                        },
                        true));
    }

    static IdempotentWorkloads onDatabase(String url) {
        ApplicationContext context = Payments.startOnDatabase(Application.class, url);
        JdbcTemplate database = context.getBean(JdbcTemplate.class);
        database.execute("CREATE TABLE orders (id BIGINT PRIMARY KEY, status VARCHAR(20), version BIGINT)");
        // The template creates its table at the first use.
        context.getBean(IdempotencyTemplate.class).lookUp(newRequest());
        return new IdempotentWorkloads(context, orders -> {
            database.execute("TRUNCATE orders, lockonce_idempotency");
            database.update("INSERT INTO orders SELECT n, 'CREATED', 0 FROM generate_series(1, ?) n", orders);
        });
    }

    /** A first call for each key, and then a duplicate of each. The store holds these keys and no others. */
    ScalingWorkload calls(Strategy strategy, int keys) {
        return calls(strategy, keys, TransactionOperations.withoutTransaction());
    }

    ScalingWorkload callsInOneTransaction(Strategy strategy, int keys) {
        return calls(strategy, keys, transaction);
    }

    private ScalingWorkload calls(Strategy strategy, int keys, TransactionOperations around) {
        return meter -> {
            reset.accept(keys);
            meter.measure(() -> {
                List<Runnable> calls = IntStream.rangeClosed(1, keys)
                        .mapToObj(order -> strategy.call(template, order, () -> work("paid")))
                        .toList();
                around.executeWithoutResult(status -> {
                    calls.forEach(Runnable::run);
                    calls.forEach(Runnable::run);
                });
                return 2 * keys;
            });
            requireRuns(keys);
        };
    }

    /** No call ends before all have begun. They are leased, because no pool has a connection for each. */
    ScalingWorkload inProgress(int keys) {
        return meter -> {
            CountDownLatch begun = new CountDownLatch(keys);
            Callable<String> call = () -> template.execute(newRequest().transactional(false), String.class, () -> {
                begun.countDown();
                begun.await();
                return work("paid");
            });
            meter.measure(() -> inParallel(call, keys));
            requireRuns(keys);
        };
    }

    /** The first call runs until all of its duplicates have been sent. */
    ScalingWorkload duplicates(int duplicates) {
        return meter -> {
            IdempotencyRequest request = newRequest();
            CountDownLatch sent = new CountDownLatch(duplicates + 1);
            Callable<String> call = () -> {
                sent.countDown();
                try {
                    return template.execute(request, String.class, () -> {
                        sent.await();
                        return work("paid");
                    });
                } catch (IdempotencyInProgressException answered) {
                    return "in progress";
                }
            };
            meter.measure(() -> inParallel(call, duplicates + 1));
            requireRuns(1);
        };
    }

    ScalingWorkload payload(int kilobytes) {
        return firstCallAndReplay(order(kilobytes), order(0), kilobytes);
    }

    ScalingWorkload result(int kilobytes) {
        return firstCallAndReplay(order(0), order(kilobytes), kilobytes);
    }

    private ScalingWorkload firstCallAndReplay(Order payload, Order result, int kilobytes) {
        return meter -> {
            IdempotencyRequest request = newRequest().payload(payload);
            meter.measure(() -> {
                template.execute(request, Order.class, () -> work(result));
                template.execute(request, Order.class, () -> work(result));
                return kilobytes;
            });
            requireRuns(1);
        };
    }

    private int inParallel(Callable<String> call, int copies) throws Exception {
        CompletionService<String> calls = new ExecutorCompletionService<>(threads);
        for (int i = 0; i < copies; i++) {
            calls.submit(call);
        }
        // In the order of their ends, because the others may wait forever for one that has failed.
        for (int i = 0; i < copies; i++) {
            calls.take().get();
        }
        return copies;
    }

    private <T> T work(T result) {
        runs.incrementAndGet();
        return result;
    }

    private void requireRuns(int expected) {
        int seen = runs.getAndSet(0);
        if (seen != expected) {
            throw new IllegalStateException("The work ran " + seen + " times for " + expected + " keys");
        }
    }

    private static IdempotencyRequest newRequest() {
        return IdempotencyRequest.ofKey("pay", UUID.randomUUID().toString());
    }

    private static Order order(int kilobytes) {
        return new Order(IntStream.range(0, kilobytes * ITEMS_IN_A_KILOBYTE)
                .mapToObj(number -> new Item(number, "x".repeat(75)))
                .toList());
    }
}

package io.lockonce.bench;

import io.lockonce.lock.LockTemplate;
import io.lockonce.lock.spring.DistributedLock;
import io.lockonce.lock.spring.LockAutoConfiguration;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

/** What a call costs inside the JVM, on the backend in memory. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Fork(1)
@Warmup(iterations = 10, time = 2)
@Measurement(iterations = 5, time = 1)
public class Overhead {

    private final AnnotationConfigApplicationContext context = start();
    private final LockTemplate locks = context.getBean(LockTemplate.class);
    private final Orders orders = context.getBean(Orders.class);
    private long next;

    /** The argument that the key is read from. */
    public record Order(long id) {}

    static class Orders {

        @DistributedLock(name = "order", key = "#order.id")
        public long pay(Order order) {
            return order.id();
        }
    }

    private static AnnotationConfigApplicationContext start() {
        System.setProperty("lockonce.lock.backend", "local");
        return new AnnotationConfigApplicationContext(
                AopAutoConfiguration.class, LockAutoConfiguration.class, Orders.class);
    }

    static String table() throws RunnerException {
        StringBuilder table = new StringBuilder("| call | time |\n| --- | ---: |\n");
        Options options = new OptionsBuilder()
                .include(Overhead.class.getName())
                .verbosity(VerboseMode.SILENT)
                .shouldFailOnError(true)
                .build();
        for (RunResult run : new Runner(options).run()) {
            var time = run.getPrimaryResult();
            table.append(String.format(
                    Locale.ROOT, "| %s | %.2f ± %.2f µs |%n", time.getLabel(), time.getScore(), time.getScoreError()));
        }
        return table.toString();
    }

    /** Builds the key in Java. */
    @Benchmark
    public long template() {
        Order order = new Order(next++);
        return locks.execute("order:" + order.id(), lock -> order.id());
    }

    /** Goes through the proxy and SpEL. */
    @Benchmark
    public long annotation() {
        return orders.pay(new Order(next++));
    }

    /** Ends the engine's threads. */
    @TearDown
    public void stop() {
        context.close();
    }
}

package io.lockonce.bench;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.DoubleSupplier;
import org.jspecify.annotations.Nullable;

/** The JVM of one scaling suite. It prints the figures of each row, and ends at the first that fails. */
final class ScalingLoad<F> {

    static final String FAILED = "FAILED ";
    static final String HEADER = """
            | store | workload | sizes | unit | µs each | at 10x | cost of 10x the work \
            | Redis CPU µs each | at 10x | CPU for 10x the work | longest script ms |
            | --- | --- | --- | --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: |""";

    private static final double TARGET = 12;
    private static final int PAIRS = 3;
    private static final Duration JVM_WARM_UP = Duration.ofSeconds(5);
    private static final Duration WARM_UP = Duration.ofMillis(200);
    private static final Duration MEASURING = Duration.ofMillis(400);
    private static final Duration LONG_ROUND = Duration.ofSeconds(2);
    private static final Duration DEADLINE = Duration.ofSeconds(110);

    private record Pair(Meter usual, Meter large, String longestScript) {}

    private final ScalingSuite<F> suite;
    private final F fixture;
    private final @Nullable RedisProbe redis;
    private final DoubleSupplier redisCpu;

    private ScalingLoad(ScalingSuite<F> suite, String server) {
        this.suite = suite;
        fixture = suite.connect().apply(server);
        redis = suite.store() == Contender.Store.REDIS ? new RedisProbe(server) : null;
        redisCpu = redis == null ? () -> Double.NaN : redis::cpuSeconds;
    }

    /** Takes the index of the suite, the server, and the indexes of the rows. */
    public static void main(String[] args) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> fail(failure));
        ScalingLoad<?> load = new ScalingLoad<>(ScalingSuite.ALL.get(Integer.parseInt(args[0])), args[1]);
        for (int i = 2; i < args.length; i++) {
            int row = Integer.parseInt(args[i]);
            Duration warmUp = i == 2 ? JVM_WARM_UP : WARM_UP;
            System.out.println(resultMark(row) + withinDeadline(() -> load.compare(row, warmUp)));
        }
        Runtime.getRuntime().halt(0);
    }

    static String resultMark(int row) {
        return Load.RESULT + row + ":";
    }

    private static String withinDeadline(Callable<String> row) throws InterruptedException, ExecutionException {
        FutureTask<String> task = new FutureTask<>(row);
        new Thread(task).start();
        try {
            return task.get(DEADLINE.toSeconds(), TimeUnit.SECONDS);
        } catch (TimeoutException e) {
            throw new IllegalStateException("The row did not end within " + DEADLINE.toSeconds() + " s", e);
        }
    }

    private static synchronized void fail(Throwable failure) {
        Throwable cause = failure;
        while ((cause instanceof ExecutionException || cause instanceof CompletionException)
                && cause.getCause() != null) {
            cause = cause.getCause();
        }
        System.out.println(FAILED + cause);
        failure.printStackTrace();
        Runtime.getRuntime().halt(1);
    }

    /** The sizes take turns, and the pair with the median ratio counts, since the machine's speed drifts. */
    private String compare(int index, Duration warmUp) throws Exception {
        ScalingRow<F> row = suite.rows().get(index);
        // Cold code in the usual size would flatter the ratio.
        run(row, row.usualSize(), warmUp);
        List<Pair> pairs = new ArrayList<>();
        for (int i = 0; i < PAIRS; i++) {
            if (redis != null) {
                redis.clearSlowLog();
            }
            Meter large = run(row, row.usualSize() * ScalingRow.GROWTH, WARM_UP);
            String longestScript = redis == null ? "" : millis(redis.longestScriptMicros());
            pairs.add(new Pair(run(row, row.usualSize(), WARM_UP), large, longestScript));
        }
        pairs.sort(Comparator.comparingDouble(pair -> pair.large.microsEach() / pair.usual.microsEach()));
        Pair median = pairs.get(PAIRS / 2);
        return cells(median.usual.microsEach(), median.large.microsEach())
                + cells(median.usual.redisMicrosEach(), median.large.redisMicrosEach())
                + " " + median.longestScript + " |";
    }

    private Meter run(ScalingRow<F> row, int size, Duration warmUp) throws Exception {
        ScalingWorkload workload = row.open().apply(fixture, size);
        workload.warmUp();
        long start = System.nanoTime();
        Meter meter = repeat(workload, warmUp);
        // A round that takes seconds owes little of that to a cold start, and is too slow to repeat.
        if (System.nanoTime() - start < warmUp.plus(LONG_ROUND).toNanos()) {
            meter = repeat(workload, MEASURING);
        }
        workload.close();
        return meter;
    }

    private Meter repeat(ScalingWorkload workload, Duration atLeast) throws Exception {
        Meter meter = new Meter(redisCpu);
        long start = System.nanoTime();
        do {
            workload.round(meter);
        } while (System.nanoTime() - start < atLeast.toNanos());
        return meter;
    }

    private static String cells(double usual, double large) {
        if (Double.isNaN(usual)) {
            return " | | |";
        }
        double ratio = ScalingRow.GROWTH * large / usual;
        String emphasis = ratio > TARGET ? "**" : "";
        return String.format(Locale.ROOT, " %,.1f | %,.1f | %s%,.1fx%s |", usual, large, emphasis, ratio, emphasis);
    }

    private static String millis(long micros) {
        return micros == 0 ? "under 1" : String.format(Locale.ROOT, "%,.1f", micros / 1e3);
    }
}

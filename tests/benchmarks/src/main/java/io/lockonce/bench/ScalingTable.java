package io.lockonce.bench;

import io.lockonce.test.server.ChildProcess;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Prints how cost grows with work, a row at a time. The rows of a suite share a JVM and a server, because warming up a
 * JVM for each would take too long. A row that fails may leave threads and locks behind, so the next gets fresh ones.
 */
final class ScalingTable {

    private static final Pattern CHOSEN = Pattern.compile(System.getenv().getOrDefault("LOCKONCE_BENCH_ROWS", ""));

    private ScalingTable() {}

    /** Returns false if a row failed. One that only misses the target is in bold, since times vary between runs. */
    static boolean print() {
        System.out.println("\n" + ScalingLoad.HEADER);
        List<String> failures = new ArrayList<>();
        for (ScalingSuite<?> suite : ScalingSuite.ALL) {
            Deque<Integer> remaining =
                    new ArrayDeque<>(IntStream.range(0, suite.rows().size())
                            .filter(row -> CHOSEN.matcher(suite.label(row)).find())
                            .boxed()
                            .toList());
            while (!remaining.isEmpty()) {
                failures.addAll(Row.onFreshServer(
                        suite.store(), Duration.ZERO, (server, cpu) -> printUntilFailure(suite, remaining, server)));
            }
        }
        failures.forEach(System.err::println);
        return failures.isEmpty();
    }

    /** Removes the rows that it prints, and returns the output of the one that failed, if any. */
    private static List<String> printUntilFailure(ScalingSuite<?> suite, Deque<Integer> remaining, String server) {
        List<String> arguments = new ArrayList<>(List.of(String.valueOf(ScalingSuite.ALL.indexOf(suite)), server));
        remaining.forEach(row -> arguments.add(row.toString()));
        try (ChildProcess load = Row.jvm(ScalingLoad.class, arguments.toArray(String[]::new))) {
            while (!remaining.isEmpty()) {
                int row = remaining.remove();
                String mark = ScalingLoad.resultMark(row);
                try {
                    System.out.println(suite.label(row) + Row.lineAfter(mark, load.awaitOutput(mark)));
                } catch (AssertionError ended) {
                    System.out.println(suite.label(row) + " **failed:** " + reason(load) + " |");
                    return List.of("\nFailed: " + suite.label(row) + "\n" + ended.getMessage());
                }
            }
            return List.of();
        }
    }

    private static String reason(ChildProcess load) {
        return load.output().contains(ScalingLoad.FAILED)
                ? Row.lineAfter(ScalingLoad.FAILED, load)
                : "its JVM ended or hung";
    }
}

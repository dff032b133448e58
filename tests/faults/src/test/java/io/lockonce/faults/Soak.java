package io.lockonce.faults;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** Load without faults, under which nothing may grow. */
final class Soak {

    private Soak() {}

    static boolean run(Backend backend, long seed, int minutes) throws Exception {
        try (Run run = new Run(backend, seed, true)) {
            run.start();
            System.out.println("| minute | heap of all workers, KB | threads | connections | entries in the store |");
            System.out.println("| ---: | ---: | ---: | ---: | ---: |");
            List<List<Long>> samples = new ArrayList<>();
            for (int minute = 1; minute <= minutes; minute++) {
                Thread.sleep(60_000);
                run.workers.forEach(worker -> worker.order(Worker.Order.MEASURE));
                List<Long> sample = List.of(total(run, 0) / 1024, total(run, 1), total(run, 2), run.store.size());
                samples.add(sample);
                System.out.printf(
                        Locale.ROOT,
                        "| %d | %,d | %d | %d | %d |%n",
                        minute,
                        sample.get(0),
                        sample.get(1),
                        sample.get(2),
                        sample.get(3));
            }
            List<Long> first = samples.get(0);
            List<Long> last = samples.get(minutes - 1);
            if (IntStream.range(0, first.size()).anyMatch(i -> last.get(i) > first.get(i) * 1.1 + 10)) {
                run.history.surprises.add("grew from " + first + " to " + last);
            }
            System.out.println();
            return Matrix.report(backend, seed, run);
        }
    }

    private static long total(Run run, int gauge) {
        return run.workers.stream()
                .mapToLong(worker -> worker.gauges.get(gauge))
                .sum();
    }
}

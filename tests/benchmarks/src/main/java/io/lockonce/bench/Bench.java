package io.lockonce.bench;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** Runs the benchmarks and prints their tables as Markdown. */
public final class Bench {

    private static final List<String> CHARTED = List.of("solo", "spread", "hot", "work");

    private Bench() {}

    /** Takes the file for the chart, and the names of the parts to run, or none for all. */
    public static void main(String[] args) throws Exception {
        List<String> names = Stream.concat(
                        Group.ALL.stream().map(Group::name), Stream.of("many", "overhead", "scaling"))
                .toList();
        List<String> chosen = args.length == 1
                ? names
                : Stream.of(args)
                        .skip(1)
                        .map(name -> name.toLowerCase(Locale.ROOT))
                        .toList();
        if (!names.containsAll(chosen)) {
            System.err.println("The parts are: " + String.join(" ", names));
            System.exit(2);
        }
        List<Group> groups =
                Group.ALL.stream().filter(each -> chosen.contains(each.name())).toList();
        if (!groups.isEmpty()) {
            System.out.println("""
                | workload | lock | cycles/s | Lockonce is faster by | p50 ms | p99 ms | worst ms | Redis CPU µs |
                | --- | --- | ---: | ---: | ---: | ---: | ---: | ---: |""");
        }
        Map<Group, List<Result>> charted = new LinkedHashMap<>();
        for (Group group : groups) {
            List<Result> rows = run(group);
            if (CHARTED.contains(group.name())) {
                charted.put(group, rows);
            }
        }
        if (!charted.isEmpty()) {
            Files.writeString(Path.of(args[0]), Chart.svg(charted));
        }
        if (chosen.contains("many")) {
            System.out.print("\n" + ManyLocks.table());
        }
        if (chosen.contains("overhead")) {
            System.out.print("\n" + Overhead.table());
        }
        if (chosen.contains("scaling") && !ScalingTable.print()) {
            System.exit(1);
        }
    }

    private static List<Result> run(Group group) {
        List<Result> rows = new ArrayList<>();
        for (Contender contender : group.contenders()) {
            Result row = Row.run(group, contender);
            boolean first = rows.isEmpty();
            rows.add(row);
            System.out.printf(
                    Locale.ROOT,
                    "| %s | %s | %,.0f | %s | %.2f | %,.2f | %,.0f | %s |%n",
                    first ? group.title() : "",
                    contender.label,
                    row.cyclesPerSecond(),
                    first
                            ? ""
                            : String.format(
                                    Locale.ROOT, "%.2fx", rows.get(0).cyclesPerSecond() / row.cyclesPerSecond()),
                    row.p50() / 1e3,
                    row.p99() / 1e3,
                    row.worst() / 1e3,
                    Double.isNaN(row.redisMicros()) ? "" : String.format(Locale.ROOT, "%.1f", row.redisMicros()));
        }
        return rows;
    }
}

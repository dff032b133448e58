package io.lockonce.listener.faults;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalTime;
import java.util.List;
import java.util.Locale;

/** Runs one part of {@code scripts/broker-fault-test} on one broker, and writes a row of its table to a file. */
public final class Driver {
    private static String name;

    /** A run's figures, and the promises that it saw broken. */
    record Result(List<String> cells, List<String> violations) {}

    private Driver() {}

    /**
     * Takes the broker's name and class, "faults" or "rates", the events, the outage's seconds, the seed, and a
     * directory for the row and the consumer's logs. Exits with 1 unless every check passes.
     */
    public static void main(String[] arguments) {
        name = arguments[0];
        int status = 1;
        try {
            Result result = run(arguments);
            Files.writeString(
                    Path.of(arguments[6], "row"),
                    "| " + name + " | " + String.join(" | ", result.cells()) + " | "
                            + result.violations().size() + " |\n");
            result.violations().forEach(violation -> log("VIOLATION with seed %s: %s", arguments[5], violation));
            status = result.violations().isEmpty() ? 0 : 1;
        } catch (Throwable e) {
            log("The run broke off. The consumer's logs are in %s.", arguments[6]);
            e.printStackTrace();
        }
        // This also ends the broker, whether it is in this JVM or a child of it.
        System.exit(status);
    }

    private static Result run(String[] arguments) throws Exception {
        BrokerUnderTest broker = Class.forName(arguments[1])
                .asSubclass(BrokerUnderTest.class)
                .getConstructor(Path.class)
                .newInstance(Files.createTempDirectory("lockonce-broker"));
        int events = Integer.parseInt(arguments[3]);
        Duration outage = Duration.ofSeconds(Long.parseLong(arguments[4]));
        Workload workload = new Workload(Long.parseLong(arguments[5]));
        try (Database database = new Database();
                ConsumerProcess consumer = new ConsumerProcess(broker, database, Path.of(arguments[6]))) {
            return arguments[2].equals("faults")
                    ? new FaultRun(broker, database, consumer, workload, events).run(outage)
                    : new RateRun(broker, database, consumer, workload, events).run();
        }
    }

    static void log(String format, Object... values) {
        System.out.printf("%tT %s: %s%n", LocalTime.now(), name, format(format, values));
    }

    static String format(String format, Object... values) {
        return String.format(Locale.ROOT, format, values);
    }
}

package io.lockonce.bench;

import io.lockonce.test.server.ChildProcess;
import io.lockonce.test.server.DatabaseServer;
import io.lockonce.test.server.EtcdCluster;
import io.lockonce.test.server.RedisServer;
import io.lockonce.test.server.Relay;
import io.lockonce.test.server.ZooKeeperServer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.DoubleSupplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Runs one contender in a fresh JVM, against a fresh server. */
final class Row {

    private static final int WARM_UP_SECONDS = Integer.getInteger("warmup", 20);
    private static final int SECONDS = Integer.getInteger("seconds", 8);
    private static final String POLICY = System.getenv().getOrDefault("LOCKONCE_BENCH_POLICY", "noeviction");
    private static final Pattern CPU = Pattern.compile("used_cpu_(?:sys|user):([0-9.]+)");

    private Row() {}

    static Result run(Group group, Contender contender) {
        return onFreshServer(contender.store, group.delay(), (server, cpu) -> run(group, contender, server, cpu));
    }

    /** Gives the user a port or a URL, and the server's CPU time in seconds, which is NaN except on Redis. */
    static <T> T onFreshServer(Contender.Store store, Duration delay, BiFunction<String, DoubleSupplier, T> user) {
        return switch (store) {
            case REDIS -> {
                try (RedisServer redis = RedisServer.start("--maxmemory", "8gb", "--maxmemory-policy", POLICY);
                        Relay network = new Relay()) {
                    network.delay(delay);
                    int port = delay.isZero() ? redis.port() : network.route(redis.port());
                    yield user.apply(
                            String.valueOf(port),
                            () -> cpuSeconds(redis.call("INFO cpu").get(0)));
                }
            }
            case ZOOKEEPER -> {
                try (ChildProcess server = jvm(ZooKeeperMain.class).awaitOutput(ZooKeeperMain.PORT)) {
                    yield user.apply(lineAfter(ZooKeeperMain.PORT, server), () -> Double.NaN);
                }
            }
            case ETCD -> {
                try (EtcdCluster server = EtcdCluster.start(1)) {
                    yield user.apply(server.endpoints(port -> port).get(0), () -> Double.NaN);
                }
            }
            case POSTGRESQL -> {
                try (DatabaseServer postgres = DatabaseServer.postgres();
                        Relay network = new Relay()) {
                    network.delay(delay);
                    int port = delay.isZero() ? postgres.port() : network.route(postgres.port());
                    String url = postgres.newDatabase().replace(":" + postgres.port(), ":" + port);
                    yield user.apply(url, () -> Double.NaN);
                }
            }
        };
    }

    private static Result run(Group group, Contender contender, String server, DoubleSupplier serverCpu) {
        try (ChildProcess load = jvm(
                Load.class,
                group.workload().name(),
                contender.name(),
                server,
                String.valueOf(WARM_UP_SECONDS),
                String.valueOf(SECONDS))) {
            load.awaitOutput(Load.MEASURING);
            double cpuBefore = serverCpu.getAsDouble();
            load.awaitSuccess();
            double cpu = serverCpu.getAsDouble() - cpuBefore;
            long[] figures = Stream.of(lineAfter(Load.RESULT, load).split(" "))
                    .mapToLong(Long::parseLong)
                    .toArray();
            return new Result(
                    contender,
                    figures[0] * 1e9 / figures[1],
                    figures[2],
                    figures[3],
                    figures[4],
                    cpu * 1e6 / figures[0]);
        }
    }

    /** Starts a JVM with its default settings. */
    static ChildProcess jvm(Class<?> mainClass, String... arguments) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path"),
                mainClass.getName()));
        command.addAll(List.of(arguments));
        return ChildProcess.start(command);
    }

    static String lineAfter(String mark, ChildProcess process) {
        return process.output()
                .lines()
                .filter(line -> line.startsWith(mark))
                .findFirst()
                .orElseThrow()
                .substring(mark.length());
    }

    /** Reads the reply to Redis's {@code INFO cpu}. */
    static double cpuSeconds(String info) {
        return CPU.matcher(info)
                .results()
                .mapToDouble(found -> Double.parseDouble(found.group(1)))
                .sum();
    }

    /** A ZooKeeper server in a JVM of its own, so that no row finds it warm. */
    static final class ZooKeeperMain {

        static final String PORT = "PORT ";

        private ZooKeeperMain() {}

        public static void main(String[] args) throws InterruptedException {
            System.out.println(PORT + ZooKeeperServer.start().port());
            Thread.currentThread().join();
        }
    }
}

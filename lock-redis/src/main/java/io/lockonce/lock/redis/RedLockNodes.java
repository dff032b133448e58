package io.lockonce.lock.redis;

import io.lockonce.internal.BackgroundLogger;
import io.lockonce.internal.Stages;
import io.lockonce.redis.Poll;
import io.lockonce.redis.RedisScript;
import io.lockonce.redis.ScriptCall;
import io.lockonce.redis.ScriptRunner;
import io.lockonce.redis.Sweeper;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.slf4j.Logger;

/** The nodes of a RedLock, and the roll call that lets an empty one vote again. */
final class RedLockNodes {

    private static final Logger log = BackgroundLogger.of(RedLockNodes.class);
    private static final RedisScript ROLL =
            LockScripts.load("redlock/node.lua", "redlock/roll.lua").withoutIndex();
    private static final RedisScript SEED = LockScripts.load("redlock/seed.lua").withoutIndex();
    private static final Duration INTERVAL = Duration.ofSeconds(1);
    private static final Duration START_GRACE = Duration.ofMillis(200);

    final List<ScriptRunner> nodes;
    final int majority;
    final Duration maxLease;
    final KeyLayout layout;

    private final Map<ScriptRunner, Sweeper> sweepers;
    private volatile boolean closed;

    RedLockNodes(List<ScriptRunner> nodes, Duration maxLease, KeyLayout layout) {
        this.nodes = nodes;
        this.maxLease = maxLease;
        this.layout = layout;
        majority = nodes.size() / 2 + 1;
        sweepers = nodes.stream().collect(Collectors.toMap(node -> node, node -> LockScripts.sweeper(node, layout)));
    }

    /** Completes when a majority has answered, and those that may vote do. */
    CompletableFuture<Void> start() {
        sweepers.values().forEach(Sweeper::start);
        List<CompletableFuture<Optional<IllegalArgumentException>>> connections = nodes.stream()
                .map(node -> node.connect()
                        .thenApply(connected -> Optional.<IllegalArgumentException>empty())
                        .exceptionallyCompose(
                                failure -> Stages.unwrap(failure) instanceof IllegalArgumentException unfit
                                        ? CompletableFuture.completedFuture(Optional.of(unfit))
                                        : CompletableFuture.failedFuture(failure))
                        .toCompletableFuture())
                .toList();
        return Poll.of(connections, majority, START_GRACE, some -> false)
                .thenCompose(faults -> {
                    faults.forEach(fault -> fault.ifPresent(unfit -> {
                        throw unfit;
                    }));
                    return callRoll(START_GRACE);
                })
                .whenComplete((done, failure) -> keepCalling());
    }

    /** Returns the index of a node that votes. Every holder writes to it when it enters and whenever it renews. */
    CompletableFuture<Integer> anyVoter() {
        return Poll.of(reports(), majority, START_GRACE, some -> some.stream().anyMatch(Report::votes))
                .thenApply(reports -> reports.stream()
                        .filter(Report::votes)
                        .map(report -> nodes.indexOf(report.node()))
                        .findFirst()
                        .orElseThrow(() -> new IllegalStateException("No RedLock node votes yet")));
    }

    void close() {
        closed = true;
        sweepers.values().forEach(Sweeper::close);
        nodes.forEach(ScriptRunner::close);
    }

    private void keepCalling() {
        Stages.after(INTERVAL).thenRun(() -> {
            if (!closed) {
                Stages.call(() -> callRoll(ScriptRunner.TIMEOUT)).whenComplete((done, failure) -> keepCalling());
            }
        });
    }

    private CompletableFuture<Void> callRoll(Duration grace) {
        long start = System.nanoTime();
        return Poll.of(reports(), majority, grace, some -> false)
                .thenCompose(reports -> admit(reports, Duration.ofNanos(System.nanoTime() - start)));
    }

    private List<CompletableFuture<Report>> reports() {
        return nodes.stream()
                .map(node -> node.run(record().get(0), server -> {
                            Objects.requireNonNull(sweepers.get(node)).notice(server);
                            return new ScriptCall(ROLL, record(), List.of());
                        })
                        .thenApply(reply -> Report.of(node, reply))
                        .toCompletableFuture())
                .toList();
    }

    /**
     * A node has waited long enough when every lease that it forgot had ended before the others were read. Their
     * tokens are then known if enough voters were read to meet every majority. If instead a majority has forgotten
     * them, or never had any, only the clocks are left.
     */
    private CompletableFuture<Void> admit(List<Report> reports, Duration took) {
        long voters = reports.stream().filter(Report::votes).count();
        Duration wait = maxLease.plus(maxLease.dividedBy(100)).plus(took);
        List<Report> ready = reports.stream()
                .filter(report -> !report.votes() && report.waited(voters == 0).compareTo(wait) >= 0)
                .toList();
        boolean known = voters > nodes.size() - majority;
        if (ready.isEmpty() || (!known && ready.size() < majority)) {
            return CompletableFuture.completedFuture(null);
        }
        long token = reports.stream()
                .mapToLong(report -> known ? report.token() : Math.max(report.token(), report.micros()))
                .max()
                .orElseThrow();
        log.info("{} of {} RedLock nodes start to vote", ready.size(), nodes.size());
        return CompletableFuture.allOf(ready.stream()
                .map(report -> report.node()
                        .run(new ScriptCall(
                                SEED, record(), List.of(String.valueOf(report.since()), String.valueOf(token))))
                        .toCompletableFuture())
                .toArray(CompletableFuture<?>[]::new));
    }

    private List<String> record() {
        return List.of(layout.fence(""));
    }

    private record Report(ScriptRunner node, boolean votes, long token, long since, long micros, long uptimeMillis) {

        static Report of(ScriptRunner node, List<Object> reply) {
            long[] values = reply.stream().mapToLong(Long.class::cast).toArray();
            return new Report(node, values[0] == 1, values[1], values[2], values[3], values[4]);
        }

        /** Where no node votes, the RedLock is new, and need not wait for servers that have long been up. */
        Duration waited(boolean fresh) {
            return Duration.ofMillis(Math.max((micros - since) / 1000, fresh ? uptimeMillis : 0));
        }
    }
}

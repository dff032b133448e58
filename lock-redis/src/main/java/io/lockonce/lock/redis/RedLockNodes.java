package io.lockonce.lock.redis;

import io.lockonce.internal.BackgroundLogger;
import io.lockonce.internal.Stages;
import io.lockonce.redis.Quorum;
import io.lockonce.redis.RedisScript;
import io.lockonce.redis.ScriptCall;
import io.lockonce.redis.ScriptRunner;
import io.lockonce.redis.ScriptTrial;
import io.lockonce.redis.Sweeper;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.slf4j.Logger;

/** The nodes of a RedLock. A check each second lets a node that has lost its data vote again, once that is safe. */
final class RedLockNodes {

    private static final Logger log = BackgroundLogger.of(RedLockNodes.class);
    static final RedisScript STATUS =
            LockScripts.load("redlock/node.lua", "redlock/status.lua").withoutIndex();
    static final RedisScript ADMIT = LockScripts.load("redlock/admit.lua").withoutIndex();
    private static final Duration INTERVAL = Duration.ofSeconds(1);
    private static final Duration START_GRACE = Duration.ofMillis(200);

    final List<ScriptRunner> runners;
    final int majority;
    final Duration maxLease;
    final KeyLayout layout;

    private final Map<ScriptRunner, Sweeper> sweepers;
    private volatile boolean closed;

    RedLockNodes(List<ScriptRunner> runners, Duration maxLease, KeyLayout layout) {
        this.runners = runners;
        this.maxLease = maxLease;
        this.layout = layout;
        majority = runners.size() / 2 + 1;
        sweepers = runners.stream().collect(Collectors.toMap(node -> node, node -> LockScripts.sweeper(node, layout)));
    }

    /** Completes when a majority has answered, and the nodes that have waited long enough can vote. */
    CompletableFuture<Void> start() {
        sweepers.values().forEach(Sweeper::start);
        return askAll(START_GRACE, this::connect)
                .thenCompose(faults -> {
                    faults.forEach(fault -> fault.ifPresent(unfit -> {
                        throw unfit;
                    }));
                    return checkNodes(START_GRACE);
                })
                .whenComplete((done, failure) -> keepChecking());
    }

    /** Asks every node. It needs a majority's answers, and then waits {@code grace} for the rest. */
    <T> CompletableFuture<List<T>> askAll(Duration grace, Function<ScriptRunner, CompletionStage<T>> request) {
        List<CompletableFuture<T>> replies = runners.stream()
                .map(node -> request.apply(node).toCompletableFuture())
                .toList();
        return Quorum.of(replies, majority, grace, some -> false);
    }

    /** Returns the index of a node that votes. Every holder writes to it when it enters and whenever it renews. */
    CompletableFuture<Integer> anyVoter() {
        var replies = runners.stream().map(this::report).toList();
        return Quorum.of(replies, majority, START_GRACE, some -> some.stream().anyMatch(Report::votes))
                .thenApply(reports -> reports.stream()
                        .filter(Report::votes)
                        .map(report -> runners.indexOf(report.node()))
                        .findFirst()
                        .orElseThrow(() -> new IllegalStateException("No RedLock node votes yet")));
    }

    void close() {
        closed = true;
        sweepers.values().forEach(Sweeper::close);
        runners.forEach(ScriptRunner::close);
    }

    /** Unsafe settings are an answer, not a failure, so that even one such node stops the start. */
    private CompletionStage<Optional<IllegalArgumentException>> connect(ScriptRunner node) {
        return node.connect()
                .thenCompose(connected ->
                        ScriptTrial.run(node, (tag, server) -> new LockTrials(layout, tag, server).onRedLockNode()))
                .thenApply(tried -> Optional.<IllegalArgumentException>empty())
                .exceptionallyCompose(failure -> Stages.unwrap(failure) instanceof IllegalArgumentException unfit
                        ? CompletableFuture.completedFuture(Optional.of(unfit))
                        : CompletableFuture.failedFuture(failure));
    }

    private void keepChecking() {
        Stages.after(INTERVAL).thenRun(() -> {
            if (!closed) {
                Stages.call(() -> checkNodes(ScriptRunner.TIMEOUT)).whenComplete((done, failure) -> keepChecking());
            }
        });
    }

    private CompletableFuture<Void> checkNodes(Duration grace) {
        long start = System.nanoTime();
        return askAll(grace, this::report)
                .thenCompose(reports -> admit(reports, Duration.ofNanos(System.nanoTime() - start)));
    }

    private CompletableFuture<Report> report(ScriptRunner node) {
        return node.run(record().get(0), server -> {
                    Objects.requireNonNull(sweepers.get(node)).notice(server);
                    return new ScriptCall(STATUS, record(), List.of());
                })
                .thenApply(reply -> Report.of(node, reply))
                .toCompletableFuture();
    }

    /**
     * Lets nodes vote again. A node must wait until every lease that it lost has ended. It also needs the last fencing
     * token, which is known if enough voters were read to overlap every majority. If a majority has lost its tokens or
     * never had any, the servers' clocks give the new token.
     */
    private CompletableFuture<Void> admit(List<Report> reports, Duration took) {
        long voters = reports.stream().filter(Report::votes).count();
        Duration wait = maxLease.plus(maxLease.dividedBy(100)).plus(took);
        List<Report> ready = reports.stream()
                .filter(report -> !report.votes() && report.waited(voters == 0).compareTo(wait) >= 0)
                .toList();
        boolean known = voters > runners.size() - majority;
        if (ready.isEmpty() || (!known && ready.size() < majority)) {
            return CompletableFuture.completedFuture(null);
        }
        long token = reports.stream()
                .mapToLong(report -> known ? report.token() : Math.max(report.token(), report.micros()))
                .max()
                .orElseThrow();
        log.info("{} of {} RedLock nodes start to vote", ready.size(), runners.size());
        return Stages.each(ready, report -> {
                    List<String> arguments = List.of(String.valueOf(report.since()), String.valueOf(token));
                    return report.node().run(new ScriptCall(ADMIT, record(), arguments));
                })
                .thenAccept(admitted -> {});
    }

    private List<String> record() {
        return List.of(layout.fence(""));
    }

    private record Report(ScriptRunner node, boolean votes, long token, long since, long micros, long uptimeMillis) {

        static Report of(ScriptRunner node, List<Object> reply) {
            long[] values = reply.stream().mapToLong(Long.class::cast).toArray();
            return new Report(node, values[0] == 1, values[1], values[2], values[3], values[4]);
        }

        /** If no node votes, the RedLock is new, and a server's uptime counts as time that it has waited. */
        Duration waited(boolean noVoters) {
            return Duration.ofMillis(Math.max((micros - since) / 1000, noVoters ? uptimeMillis : 0));
        }
    }
}

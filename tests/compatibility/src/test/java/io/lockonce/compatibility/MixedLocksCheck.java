package io.lockonce.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.lockonce.test.server.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The release and this build share locks, as in a rolling upgrade. Run {@code scripts/compatibility}. */
class MixedLocksCheck {

    static final List<String> BACKENDS = List.of("redis", "redlock", "redisson", "zookeeper", "jdbc");

    private static Servers servers;
    private static Node release;
    private static Node current;

    @BeforeAll
    static void start() {
        servers = Servers.withPostgres();
        Map<String, String> settings = Map.of(
                "shop.redisson",
                servers.own(RedisServer.start()).address(),
                "lockonce.lock.redlock.nodes",
                Stream.generate(() -> servers.own(RedisServer.start()).address())
                        .limit(3)
                        .collect(Collectors.joining(",")),
                // A new RedLock grants nothing for this long.
                "lockonce.lock.redlock.max-lease",
                "10s");
        release = servers.startRelease(settings);
        current = servers.startCurrent(settings);
    }

    @AfterEach
    void endPausedWork() {
        release.resume();
        current.resume();
    }

    @AfterAll
    static void stop() {
        servers.close();
    }

    static Stream<Arguments> cases() {
        return BACKENDS.stream()
                .flatMap(backend -> LockCase.on(backend).stream().map(each -> Arguments.of(backend, each)));
    }

    @ParameterizedTest(name = "{0}: {1}")
    @MethodSource("cases")
    void theReleaseExcludesThisBuild(String backend, LockCase each) {
        excludes(release, current, each);
    }

    @ParameterizedTest(name = "{0}: {1}")
    @MethodSource("cases")
    void thisBuildExcludesTheRelease(String backend, LockCase each) {
        excludes(current, release, each);
    }

    @ParameterizedTest
    @FieldSource("BACKENDS")
    void waitersOfBothAreServedOneAtATimeWithRisingTokens(String backend) {
        takeTurns(release, current, backend);
    }

    /** Both queue for one key, so that each version meets the other's waiters and wake-ups. */
    static void takeTurns(Node release, Node current, String backend) {
        Request request = Request.lock(backend, "contended", "exclusive");
        Node holder = release;
        CompletableFuture<Answer> held = holder.begin(request);
        List<Long> tokens = new ArrayList<>();
        for (int turn = 0; turn < 6; turn++) {
            Node waiter = holder == release ? current : release;
            long before = waiter.runs();
            waiter.send(Request.to("/work/pause-next"));
            CompletableFuture<Answer> waiting = waiter.sendAsync(request);
            // While a later request waits in vain, the first has time to queue.
            assertThat(waiter.send(request.impatient()).body()).isEqualTo("LockTimeoutException");
            assertThat(waiter.runs()).isEqualTo(before);

            holder.resume();
            tokens.add(held.join().number());
            await().atMost(Duration.ofSeconds(20)).until(() -> waiter.runs() > before);
            holder = waiter;
            held = waiting;
        }
        holder.resume();
        tokens.add(held.join().number());
        assertThat(tokens).isSorted().doesNotHaveDuplicates();
    }

    static void excludes(Node holder, Node rival, LockCase each) {
        List<CompletableFuture<Answer>> held =
                each.held().stream().map(holder::begin).toList();
        each.checkWhileHeld(rival);

        holder.resume();
        List<Long> tokens = held.stream().map(answer -> answer.join().number()).toList();
        long next = rival.send(each.excluded()).number();
        assertThat(tokens).allSatisfy(token -> assertThat(next).isGreaterThan(token));
    }
}

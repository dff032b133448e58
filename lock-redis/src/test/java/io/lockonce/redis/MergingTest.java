package io.lockonce.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.redis.RedisLockBackend;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.BackendListener;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.test.server.RedisCluster;
import io.lockonce.test.server.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A paused server gathers a crowd of calls, which then leave as one batch. */
class MergingTest {

    private static final int CALLS = 200;

    private static List<CompletableFuture<AcquireOutcome>> crowd(RedisServer server, LockBackend backend) {
        backend.start(new BackendListener() {
                    @Override
                    public void wake(String key) {}

                    @Override
                    public void lost(Claim claim, String reason) {}
                })
                .toCompletableFuture()
                .join();
        backend.acquire(claim("warm-up"), false).toCompletableFuture().join();
        server.call("CONFIG RESETSTAT");
        server.pause();
        List<CompletableFuture<AcquireOutcome>> answers = IntStream.range(0, CALLS)
                .mapToObj(i -> backend.acquire(claim("key-" + i), false).toCompletableFuture())
                .toList();
        server.resume();
        return answers;
    }

    private static Claim claim(String key) {
        return new Claim(key, "owner", Duration.ofSeconds(30));
    }

    private static LockBackend backend(RedisServer server) {
        return RedisLockBackend.connectingTo("redis://" + server.address(), "lockonce");
    }

    private static String group(String key) {
        return "lockonce:{" + Math.floorMod(key.hashCode(), 256) + "}";
    }

    /** Leaves out the backend's own looks at the server, which read the time and, unlike an acquire, use no MGET. */
    private static int scriptsRun(RedisServer server) {
        String statistics = server.call("INFO commandstats").get(0);
        return calls("eval(?:sha)?", statistics) - Math.max(0, calls("time", statistics) - calls("mget", statistics));
    }

    private static int calls(String command, String statistics) {
        return Pattern.compile("cmdstat_" + command + ":calls=(\\d+)")
                .matcher(statistics)
                .results()
                .mapToInt(calls -> Integer.parseInt(calls.group(1)))
                .sum();
    }

    @Test
    void oneBadKeyInABatchFailsOnlyItsOwnCaller() {
        try (RedisServer server = RedisServer.start();
                LockBackend backend = backend(server)) {
            server.call("SET " + group("key-100") + ":queue:key-100 text");
            server.call("SET " + group("key-101") + ":lock:key-101 \"5 rival\"");
            List<CompletableFuture<AcquireOutcome>> answers = new ArrayList<>(crowd(server, backend));

            assertThat(answers.remove(101).join()).isInstanceOf(AcquireOutcome.Taken.class);
            assertThatThrownBy(answers.remove(100)::join)
                    .hasCauseInstanceOf(LockBackendException.class)
                    .hasMessageContaining("WRONGTYPE");
            assertThat(answers.stream().map(CompletableFuture::join))
                    .hasOnlyElementsOfType(AcquireOutcome.Granted.class);
            assertThat(scriptsRun(server)).isLessThan(CALLS / 4);
        }
    }

    @Test
    void aKeyThatTheUserMayNotTouchFailsOnlyItsOwnCaller() {
        try (RedisServer server = RedisServer.start();
                LockBackend backend = backend(server)) {
            server.call("ACL SETUSER default resetkeys ~*[^7] ");
            List<CompletableFuture<AcquireOutcome>> answers = crowd(server, backend);
            for (int i = 0; i < CALLS; i++) {
                assertThat(answers.get(i)
                                .handle((granted, refused) -> refused != null)
                                .join())
                        .as("key-%d refused", i)
                        .isEqualTo(i % 10 == 7);
            }
        }
    }

    @Test
    void aServerThatMayBeAProxyGetsEachCallByItself() {
        try (RedisServer server = RedisServer.start();
                LockBackend backend = backend(server)) {
            server.call("ACL SETUSER default -client|id");
            assertEachRunsByItself(server, backend);
        }
    }

    @Test
    void everyCallOfACrowdFailsInTimeOnASilentServer() {
        try (RedisServer server = RedisServer.start();
                LockBackend backend = backend(server)) {
            crowd(server, backend).forEach(CompletableFuture::join);
            server.pause();
            assertThat(IntStream.range(0, CALLS)
                            .mapToObj(i -> backend.acquire(claim("late-" + i), false))
                            .toList())
                    .allSatisfy(answer -> assertThatThrownBy(
                                    () -> answer.toCompletableFuture().get(20, TimeUnit.SECONDS))
                            .isInstanceOf(ExecutionException.class));
        }
    }

    @Test
    void soDoesOneThatEnforcesSlots() {
        try (RedisServer server = RedisCluster.singleNode();
                LockBackend backend = backend(server)) {
            assertEachRunsByItself(server, backend);
        }
    }

    private static void assertEachRunsByItself(RedisServer server, LockBackend backend) {
        assertThat(crowd(server, backend).stream().map(CompletableFuture::join))
                .hasOnlyElementsOfType(AcquireOutcome.Granted.class);
        assertThat(scriptsRun(server)).isEqualTo(CALLS);
    }
}

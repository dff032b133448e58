package io.lockonce.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.lockonce.test.server.RedisServer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/**
 * The release and this build share locks on a {@code volatile-lru} server, where only the release gives them a TTL. Run
 * {@code scripts/compatibility}.
 */
class MixedEvictionCheck {

    static final List<LockCase> CASES = LockCase.on("redis");

    private static Servers servers;
    private static RedisServer redis;
    private static Node release;
    private static Node current;

    @BeforeAll
    static void start() {
        servers = Servers.withPostgres();
        redis = servers.own(RedisServer.start("--maxmemory", "32mb", "--maxmemory-policy", "volatile-lru"));
        String port = String.valueOf(redis.port());
        release =
                servers.startRelease(Map.of("spring.data.redis.port", port, "lockonce.redis.accept-eviction", "true"));
        current = servers.startCurrent(Map.of("spring.data.redis.port", port));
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

    @ParameterizedTest
    @FieldSource("CASES")
    void theReleaseExcludesThisBuild(LockCase each) {
        MixedLocksCheck.excludes(release, current, each);
    }

    @ParameterizedTest
    @FieldSource("CASES")
    void thisBuildExcludesTheRelease(LockCase each) {
        MixedLocksCheck.excludes(current, release, each);
    }

    @Test
    void waitersOfBothAreServedOneAtATimeWithRisingTokens() {
        MixedLocksCheck.takeTurns(release, current, "redis");
    }

    /** The release cannot read the expiry in the value, so only the sweeper of a live instance can free the key. */
    @Test
    void theLockOfADeadHolderIsSweptForAWaiterOfTheRelease() {
        Request request = Request.lock("redis", "orphan", "exclusive");
        Node doomed = servers.startCurrentApart(
                Map.of("spring.data.redis.port", String.valueOf(redis.port()), "lockonce.lock.lease-time", "3s"));
        var unused = doomed.begin(request);
        String lock = redis.call("KEYS *:lock:*orphan").get(0);
        String held = redis.call("GET " + lock).get(0);
        assertThat(redis.call("PTTL " + lock)).containsExactly("-1");

        CompletableFuture<Answer> waiting = release.sendAsync(request.with("waitMillis", 50_000));
        await().until(() -> !redis.call("KEYS *:queue:*orphan").isEmpty());
        assertThat(waiting).isNotDone();
        doomed.close();

        // A holder's token is the store's times 1,024.
        assertThat(waiting.join().number() / 1_024).isGreaterThan(Long.parseLong(held.substring(0, held.indexOf(' '))));
    }
}

package io.lockonce.lock.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.BackendListener;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.test.server.Loopback;
import io.lockonce.test.server.RedisServer;
import io.lockonce.test.server.Relay;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Calls that share one script must each get the answer that they would have got alone. */
@ParameterizedClass
@ValueSource(strings = {"noeviction", "volatile-lru"})
class MergedCallsTest {

    private static final Duration LEASE = Duration.ofSeconds(30);
    private static final KeyLayout LAYOUT = new KeyLayout("lockonce");

    @Parameter
    String policy;

    private final Relay network = new Relay();
    private RedisServer server;
    private LockBackend backend;
    private int owners;

    @BeforeEach
    void start() {
        server = RedisServer.start("--maxmemory", "32mb", "--maxmemory-policy", policy);
        backend = RedisLockBackend.connectingTo(
                "redis://" + Loopback.HOST + ":" + network.route(server.port()), "lockonce");
        join(backend.start(new BackendListener() {
            @Override
            public void wake(String key) {}

            @Override
            public void lost(Claim claim, String reason) {}
        }));
    }

    @AfterEach
    void stop() {
        backend.close();
        network.close();
        server.close();
    }

    @Test
    void onlyTheFirstClaimOnAFreeKeyIsGranted() {
        assertThat(acquireTogether(List.of(claim("a"), claim("b"), claim("a"))))
                .map(AcquireOutcome.Granted.class::isInstance)
                .containsExactly(true, true, false);
    }

    @Test
    void aReaderInABatchSharesItsKey() {
        acquireTogether(List.of(claim("a"), reader("b")));

        assertThat(join(backend.acquire(reader("b"), false))).isInstanceOf(AcquireOutcome.Granted.class);
    }

    @Test
    void aTakenSharedOrCancelledKeyIsNotGrantedBesideFreeOnes() {
        Claim cancelled = claim("cancelled");
        join(backend.acquire(claim("taken"), false));
        join(backend.acquire(reader("shared"), false));
        join(backend.cancel(cancelled));

        for (Claim refused : List.of(claim("taken"), claim("shared"), cancelled)) {
            assertThat(acquireTogether(List.of(claim("free-" + refused.key()), refused)))
                    .map(AcquireOutcome.Granted.class::isInstance)
                    .containsExactly(true, false);
        }
    }

    @Test
    void eachTokenIsAboveTheLastOfItsOwnGroup() {
        long ahead = 4_000_000_000_000_000L;
        server.call("SET " + LAYOUT.fence("a") + " " + ahead);

        List<Long> tokens = acquireTogether(List.of(claim("a"), claim("b"))).stream()
                .map(outcome -> ((AcquireOutcome.Granted) outcome).token())
                .toList();

        assertThat(tokens.get(0)).isEqualTo(ahead + 1);
        assertThat(tokens.get(1)).isLessThan(ahead);
        assertThat(server.call("GET " + LAYOUT.fence("a"))).containsExactly(String.valueOf(ahead + 1));
        assertThat(server.call("GET " + LAYOUT.fence("b"))).containsExactly(String.valueOf(tokens.get(1)));
    }

    @Test
    void aReleaseFreesOnlyItsOwnLockAndKeepsItForAWaiter() {
        Claim free = claim("free");
        Claim awaited = claim("awaited");
        Claim waiter = claim("awaited");
        Claim rival = claim("rival");
        List.of(free, awaited, waiter, rival).forEach(claim -> join(backend.acquire(claim, true)));

        together(List.of(free, claim("rival")), backend::release);
        Claim other = claim("other");
        join(backend.acquire(other, false));
        together(List.of(other, awaited), backend::release);

        assertThat(server.call("GET " + LAYOUT.lock("awaited")).get(0)).startsWith("0 " + waiter.owner());

        assertThat(join(backend.inspect("free")).holders()).isEmpty();
        assertThat(join(backend.inspect("rival")).holders()).containsExactly(rival.owner());
        assertThat(join(backend.acquire(claim("awaited"), false))).isInstanceOf(AcquireOutcome.Taken.class);
        assertThat(join(backend.acquire(waiter, true))).isInstanceOf(AcquireOutcome.Granted.class);
    }

    @Test
    void freeKeysAreGrantedAndReleasedTogetherUnderTheirOwnOwnersAndLeases() {
        List<Claim> claims = List.of(claim("a"), claim("b").withLease(Duration.ofMillis(100)), claim("c"));

        assertThat(acquireTogether(claims)).hasOnlyElementsOfType(AcquireOutcome.Granted.class);
        assertThat(server.call("INFO commandstats").get(0)).contains("cmdstat_mset:calls=1,");
        await().until(() -> join(backend.inspect("b")).holders().isEmpty());
        assertThat(join(backend.inspect("c")).holders())
                .containsExactly(claims.get(2).owner());

        together(List.of(claims.get(0), claims.get(2)), backend::release);
        assertThat(server.call("INFO commandstats").get(0)).contains("cmdstat_del:calls=1,");
        assertThat(server.call("EXISTS " + LAYOUT.lock("a") + " " + LAYOUT.lock("c") + " "
                        + String.join(" ", LAYOUT.index("a"))))
                .containsExactly("0");
    }

    @Test
    void aBatchThatFailsHalfWayGrantsNoLockWithoutRecordingItsToken() {
        server.call("ACL SETUSER default -mset");

        List<AcquireOutcome> outcomes = together(
                List.of(claim("a"), claim("b")), c -> backend.acquire(c, false).exceptionally(denied -> null));

        if (policy.equals("noeviction")) {
            assertThat(server.call("GET " + LAYOUT.fence("a")))
                    .containsExactly(String.valueOf(((AcquireOutcome.Granted) outcomes.get(0)).token()));
        } else {
            // A call that runs alone needs MSET there too.
            assertThat(outcomes).containsOnlyNulls();
            assertThat(server.call("KEYS *:lock:*")).isEmpty();
        }
    }

    @Test
    void locksOfOneGroupAllGoWhenTheyExpireAndLeaveNothingWhenReleased() {
        List<String> keys = IntStream.range(0, 10_000)
                .mapToObj(i -> "key-" + i)
                .filter(key -> LAYOUT.groupOf(key) == 0)
                .limit(4)
                .toList();
        List<Claim> released = keys.stream().map(this::claim).toList();
        acquireTogether(released.subList(0, 2));
        released.subList(2, 4).forEach(claim -> join(backend.acquire(claim, false)));
        together(released.subList(0, 2), backend::release);
        released.subList(2, 4).forEach(claim -> join(backend.release(claim)));
        assertThat(server.call("KEYS lockonce:{0}:*"))
                .containsExactlyInAnyOrder(LAYOUT.fence(keys.get(0)), LAYOUT.epoch(0));

        List<Claim> abandoned = keys.stream()
                .map(key -> claim(key).withLease(Duration.ofMillis(200)))
                .toList();
        acquireTogether(abandoned.subList(0, 3));
        join(backend.acquire(abandoned.get(3), false));

        await().atMost(Duration.ofMinutes(1))
                .untilAsserted(() -> assertThat(server.call("KEYS lockonce:{0}:*"))
                        .containsExactlyInAnyOrder(LAYOUT.fence(keys.get(0)), LAYOUT.epoch(0)));
    }

    @Test
    void aBatchIsNotGrantedAfterAFlush() {
        List<Claim> claims = List.of(claim("a"), claim("b"));
        server.call("FLUSHALL");

        assertThat(together(claims, claim -> backend.acquire(claim, false).handle((outcome, failure) -> failure)))
                .doesNotContainNull();
    }

    private List<AcquireOutcome> acquireTogether(List<Claim> claims) {
        return together(claims, claim -> backend.acquire(claim, false));
    }

    /** Unanswered calls fill the connection, so that these wait and then leave in one batch. */
    private <T> List<T> together(List<Claim> claims, Function<Claim, CompletionStage<T>> call) {
        network.stallReplies();
        for (int i = 0; i < 32; i++) {
            backend.inspect("filler");
        }
        List<CompletableFuture<T>> replies = new ArrayList<>();
        claims.forEach(claim -> replies.add(call.apply(claim).toCompletableFuture()));
        server.call("CONFIG RESETSTAT");
        network.heal();
        return replies.stream().map(CompletableFuture::join).toList();
    }

    private Claim claim(String key) {
        return new Claim(key, "owner-" + ++owners, LEASE);
    }

    private Claim reader(String key) {
        return claim(key).withLimit(Claim.READER);
    }

    private static <T> T join(CompletionStage<T> stage) {
        return stage.toCompletableFuture().join();
    }
}

package io.lockonce.lock.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.LockBackendException;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockLostException;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spi.Renewal;
import io.lockonce.test.ContractFixture;
import io.lockonce.test.server.RedisServer;
import io.lockonce.test.server.Relay;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RedLockFaultTest extends ContractFixture {

    private static final Duration MAX_LEASE = Duration.ofSeconds(2);

    private final RedLockServers nodes = closeLater(new RedLockServers());
    private final RedisServer a = nodes.all.get(0);
    private final RedisServer b = nodes.all.get(1);
    private final RedisServer c = nodes.all.get(2);
    private final String lockName = KeyLayout.forRedLock("lockonce").lock(key);
    private Duration maxLease = MAX_LEASE;

    @Override
    protected LockBackend newBackend(IntUnaryOperator ports, Duration lease) {
        return nodes.backend(ports, maxLease);
    }

    @Override
    protected List<String> entriesInStore() {
        return a.call("KEYS *");
    }

    @Test
    void threeClientsThatEachWonOneNodeSoonHaveOneWinner() {
        maxLease = LONG_LEASE;
        nodes.voting();
        List<LockBackend> clients =
                Stream.generate(() -> bareBackend(LONG_LEASE)).limit(3).toList();
        for (int i = 0; i < 3; i++) {
            nodes.all.get(i).call("SET " + lockName + " \"1 client-" + i + " 1\" PX 30000");
        }

        var outcomes = IntStream.range(0, 3)
                .mapToObj(i -> clients.get(i).acquire(new Claim(key, "client-" + i, LONG_LEASE), false))
                .toList();

        assertThat(outcomes.stream().map(ContractFixture::answer))
                .filteredOn(AcquireOutcome.Granted.class::isInstance)
                .hasSize(1);
    }

    @Test
    void twoRivalsNodesThatAnswerBeforeTheThirdAreNoReasonToGiveUp() {
        maxLease = LONG_LEASE;
        nodes.voting();
        LockBackend backend = bareBackend(LONG_LEASE);
        a.call("SET " + lockName + " \"1 first 1\" PX 30000");
        b.call("SET " + lockName + " \"1 second 1\" PX 30000");
        a.call("CONFIG RESETSTAT");
        c.call("CLIENT PAUSE 1000");

        assertThat(answer(backend.acquire(claim(LONG_LEASE), false))).isInstanceOf(AcquireOutcome.Taken.class);

        // A refused vote makes one EXISTS.
        assertThat(a.call("INFO commandstats").toString())
                .contains("cmdstat_exists:")
                .doesNotContain("cmdstat_exists:calls=1,");
    }

    @Test
    void aHolderRevokedOnOnlyAMajorityIsToldBeforeAMarkCanLapse() {
        maxLease = LONG_LEASE;
        nodes.voting();
        LockBackend backend = bareBackend(LONG_LEASE);
        Claim holder = claim(LONG_LEASE);
        answer(backend.acquire(holder, false));
        nodes.all.forEach(node -> node.await("GET " + lockName, holder.owner()));
        a.call("SET " + lockName + " \"5 !" + holder.owner() + " 1\"");
        b.call("SET " + lockName + " \"5 !" + holder.owner() + " 1\"");
        assertThat(answer(backend.renew(List.of(holder)))).hasExactlyElementsOfTypes(Renewal.Gone.class);
    }

    @Test
    void aPartialGrantIsUndone() {
        maxLease = LONG_LEASE;
        nodes.voting();
        a.call("SET " + lockName + " \"5 rival 1\"");
        b.call("SET " + lockName + " \"5 rival 1\"");

        c.call("CONFIG RESETSTAT");

        assertThat(answer(bareBackend(LONG_LEASE).acquire(claim(LONG_LEASE), true)))
                .isInstanceOf(AcquireOutcome.Taken.class);

        c.await("INFO commandstats", "cmdstat_set");
        eventually().until(() -> c.call("GET " + lockName).isEmpty());
    }

    @Test
    void aWaiterThatAsksBeforeAReleaseHasReachedAMajorityKeepsItsPlace() {
        maxLease = LONG_LEASE;
        nodes.voting();
        nodes.all.forEach(node -> node.call("SET " + lockName + " \"5 rival 1\""));
        LockBackend backend = bareBackend(LONG_LEASE);
        Claim first = claim(LONG_LEASE);
        Claim second = claim(LONG_LEASE);
        String queue = KeyLayout.forRedLock("lockonce").queue(key);
        for (Claim waiter : List.of(first, second)) {
            answer(backend.acquire(waiter, true));
            c.await("HEXISTS " + queue + " " + waiter.owner(), "1");
        }
        c.call("DEL " + lockName);
        c.call("CONFIG RESETSTAT");

        assertThat(answer(backend.acquire(first, true))).isInstanceOf(AcquireOutcome.Taken.class);

        c.await("INFO commandstats", "cmdstat_del");
        assertThat(c.call("HKEYS " + queue)).containsExactly(second.owner());
        assertThat(c.call("GET " + lockName)).containsExactly("0 " + first.owner());
    }

    @Test
    void newNodesWaitOutTheLongestLeaseAndStartWithAMinorityDown() {
        c.kill();
        maxLease = Duration.ofSeconds(4);
        LockEngine jvm = jvm();

        assertThatThrownBy(() -> isFreeFor(jvm)).isInstanceOf(LockBackendException.class);
        assertThat(jvm.execute(key, LockHandle::fencingToken)).isPositive();
    }

    @Test
    void aStalledNodeIsNotWaitedFor() {
        nodes.voting();
        Relay toC = closeLater(new Relay());
        LockEngine jvm = jvm(port -> port == c.port() ? toC.route(port) : port, LONG_LEASE);
        toC.stall();

        // With no wait, an acquire that sat out the node's timeout would fail.
        for (int i = 0; i < 50; i++) {
            assertThat(isFreeFor(jvm)).isTrue();
        }
        assertThat(toC.holdsRequest()).isTrue();
    }

    @Test
    void leasesAreCappedAndRenewedByAnyMajority() {
        nodes.voting();
        c.call("SET " + lockName + " \"1 loser 1\"");
        try (LockHandle lock = jvm().acquire(LockRequest.of(key).leaseTime(Duration.ofHours(1)))) {
            assertThat(Long.parseLong(a.call("PTTL " + lockName).get(0))).isBetween(1L, MAX_LEASE.toMillis());

            c.call("DEL " + lockName);
            a.kill();

            eventually().during(MAX_LEASE.plusMillis(500)).until(lock::isHeld);
        }
    }

    @Test
    void aHolderWithoutAMajorityIsTold() {
        nodes.voting();
        assertThatThrownBy(() -> jvm().execute(key, lock -> {
                    a.kill();
                    b.kill();
                    return new CountDownLatch(1).await(1, TimeUnit.MINUTES);
                }))
                .isInstanceOf(LockLostException.class);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aNodeThatHasForgottenALockDoesNotVote(boolean fromSnapshot) {
        maxLease = LONG_LEASE;
        nodes.voting();
        LockEngine rival = jvm();
        if (fromSnapshot) {
            b.call("SAVE");
        }
        a.call("SET " + lockName + " \"5 holder 1\" PX 30000");
        b.call("SET " + lockName + " \"5 holder 1\" PX 30000");

        b.restart();

        assertThat(rival.tryAcquire(LockRequest.of(key).waitTime(Duration.ofSeconds(2))))
                .isEmpty();
    }

    @Test
    void tokensRiseAboveOneThatOnlyAnAbsentNodeKnows() {
        nodes.voting();
        Relay toA = closeLater(new Relay());
        Relay toC = closeLater(new Relay());
        LockEngine jvm =
                jvm(port -> port == a.port() ? toA.route(port) : port == c.port() ? toC.route(port) : port, MAX_LEASE);
        // Far ahead of every clock.
        a.call("HINCRBY " + RedLockServers.RECORD + " fence 1000000000000");
        toC.cut();
        long last = jvm.execute(key, LockHandle::fencingToken);

        toA.cut();
        b.restart();
        toC.heal();
        assertThatThrownBy(() -> jvm.acquire(LockRequest.of(key).waitTime(MAX_LEASE.multipliedBy(2))))
                .isInstanceOf(LockBackendException.class);

        toA.heal();
        eventually().until(() -> RedLockServers.votes(b));
        toA.cut();
        assertThat(jvm.execute(key, LockHandle::fencingToken)).isGreaterThan(last);
    }

    @Test
    void aNodeThatCanEvictIsRefused() {
        c.call("CONFIG SET maxmemory 100mb maxmemory-policy allkeys-lru");
        // With this node down, a majority needs the other node's answer, however late it comes.
        a.kill();

        assertThatThrownBy(this::jvm)
                .hasCauseInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("allkeys-lru");
    }

    @ParameterizedTest
    @ValueSource(strings = {"a:1,b:1", "a:1,b:1,redis://:hunter2@A:1/2"})
    void tooFewOrRepeatedNodesAreRefused(String list) {
        assertThatThrownBy(() -> RedLockBackend.connectingTo(List.of(list.split(",")), MAX_LEASE, false, "lockonce"))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("three or more")
                .hasMessageNotContaining("hunter2");
    }
}

package io.lockonce.lock.etcd;

import static org.assertj.core.api.Assertions.assertThat;

import io.etcd.jetcd.api.KeyValue;
import io.lockonce.lock.LockHandle;
import io.lockonce.lock.spi.AcquireOutcome;
import io.lockonce.lock.spi.BackendListener;
import io.lockonce.lock.spi.Claim;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spi.Renewal;
import io.lockonce.test.ContractFixture;
import io.lockonce.test.server.EtcdCluster;
import io.lockonce.test.server.Relay;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The backend is driven by hand here, so only a watch can cause a wake-up. */
class WatchTest extends ContractFixture {

    @AutoClose
    private static final EtcdCluster SERVER = EtcdCluster.start(1);

    private final Operator operator = closeLater(new Operator(Operator.serversOf(SERVER)));
    private final Relay relay = closeLater(new Relay());

    @Override
    protected LockBackend newBackend(IntUnaryOperator ports, Duration lease) {
        return EtcdLockBackend.connectingTo(EtcdServers.of(SERVER.endpoints(ports)), "lockonce");
    }

    @Override
    protected List<String> entriesInStore() {
        return operator.entries();
    }

    @Test
    void entriesHaveTheDocumentedLayoutAndTheirRevisionIsTheToken() {
        Claim claim = new Claim("order/42%", "first", LONG_LEASE).withLimit(3);
        LockBackend backend = bareBackend(LONG_LEASE);
        AcquireOutcome.Granted granted = (AcquireOutcome.Granted) answer(backend.acquire(claim, true));

        KeyValue entry = operator.read("lockonce/locks/order%2F42%25/").getKvs(0);
        assertThat(entry.getKey().toStringUtf8()).isEqualTo("lockonce/locks/order%2F42%25/first");
        assertThat(entry.getValue().toStringUtf8()).matches("[0-9]{16} 3");
        assertThat(entry.getCreateRevision()).isEqualTo(granted.token());
        assertThat(entry.getLease()).isNotZero();
        answer(backend.release(claim));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void aReleaseWakesOnlyTheWaiterThatFits(int limit) {
        LockBackend holder = bareBackend(LONG_LEASE);
        List<Claim> held = Stream.generate(() -> claim(LONG_LEASE).withLimit(limit))
                .limit(limit)
                .toList();
        held.forEach(claim -> answer(holder.acquire(claim, true)));
        List<Waiter> waiters =
                Stream.generate(() -> new Waiter(limit, port -> port)).limit(4).toList();
        waiters.forEach(Waiter::settle);

        answer(holder.release(held.get(limit - 1)));

        eventually().until(() -> waiters.get(0).wakeUps.get() > 0);
        assertThat(waiters.get(0).ask()).isInstanceOf(AcquireOutcome.Granted.class);
        eventually()
                .during(Duration.ofMillis(300))
                .until(() -> waiters.stream().skip(1).allMatch(waiter -> waiter.wakeUps.get() == 0));
    }

    @Test
    void permitsThatEndInOneRevisionAllCount() {
        LockBackend holder = bareBackend(LONG_LEASE);
        Stream.generate(() -> claim(shortLease()).withLimit(Claim.READER))
                .limit(3)
                .forEach(claim -> holder.acquire(claim, true));
        awaitState(3, 0);
        Waiter waiter = new Waiter(2, port -> port);
        waiter.settle();

        eventually().until(() -> waiter.wakeUps.get() > 0);
        assertThat(waiter.ask()).isInstanceOf(AcquireOutcome.Granted.class);
    }

    @Test
    void aReleaseIsNotMissedWhileTheWatchIsBrokenAndItsRevisionCompactedAway() {
        LockBackend holder = bareBackend(LONG_LEASE);
        Claim held = claim(LONG_LEASE);
        answer(holder.acquire(held, true));
        Waiter waiter = new Waiter(1, relay::route);
        waiter.settle();

        relay.cut();
        answer(holder.release(held));
        jvm().execute(key + " later", LockHandle::key);
        operator.compact();
        relay.heal();

        // Well before its entry is due for renewal, when it would look in any case.
        eventually()
                .atMost(Duration.ofSeconds(5))
                .ignoreExceptions()
                .until(() -> waiter.ask() instanceof AcquireOutcome.Granted);
    }

    @Test
    void aWatchThatWasBrokenIsSetAgain() {
        LockBackend holder = bareBackend(LONG_LEASE);
        Claim held = claim(LONG_LEASE);
        answer(holder.acquire(held, true));
        Waiter waiter = new Waiter(1, relay::route);
        waiter.settle();
        relay.cut();
        relay.heal();
        waiter.settle();

        answer(holder.release(held));

        eventually().until(() -> waiter.wakeUps.get() > 0);
    }

    @Test
    void aRefusedTryWritesNothing() {
        LockBackend backend = bareBackend(LONG_LEASE);
        Claim held = claim(LONG_LEASE);
        answer(backend.acquire(held, false));
        long writes = (long) SERVER.metric("etcd_mvcc_put_total ");

        assertThat(answer(backend.acquire(claim(LONG_LEASE), false))).isEqualTo(new AcquireOutcome.Taken(held.owner()));

        assertThat(writes).isPositive().isEqualTo((long) SERVER.metric("etcd_mvcc_put_total "));
    }

    @Test
    void anAcquireThatArrivesAfterItsCancelLeavesNothing() {
        LockBackend backend = bareBackend(LONG_LEASE);
        Claim claim = claim(LONG_LEASE);

        answer(backend.cancel(claim));

        assertThat(answer(backend.acquire(claim, true))).isInstanceOf(AcquireOutcome.Taken.class);
        assertThat(state().holders()).isEmpty();
    }

    @Test
    void aRenewalNeverMovesALockToALeaseThatEndsSooner() {
        LockBackend backend = bareBackend(LONG_LEASE);
        Claim claim = claim(LONG_LEASE);
        answer(backend.acquire(claim, true));
        long lease = operator.read("lockonce/locks/" + key + "/").getKvs(0).getLease();

        assertThat(answer(backend.renew(List.of(claim.withLease(shortLease())))))
                .hasExactlyElementsOfTypes(Renewal.Extended.class);

        assertThat(operator.read("lockonce/locks/" + key + "/").getKvs(0).getLease())
                .isEqualTo(lease);
    }

    @Test
    void moreLocksThanFitInOneTransactionAreRenewed() {
        LockBackend backend = bareBackend(LONG_LEASE);
        List<Claim> claims = IntStream.range(0, 250)
                .mapToObj(i -> new Claim(key + i, "owner-" + i, LONG_LEASE))
                .toList();
        claims.forEach(claim -> answer(backend.acquire(claim, false)));

        assertThat(answer(backend.renew(claims))).hasSize(250).hasOnlyElementsOfType(Renewal.Extended.class);
    }

    private final class Waiter implements BackendListener {

        final AtomicInteger wakeUps = new AtomicInteger();
        private final LockBackend backend;
        private final Claim claim;

        Waiter(int limit, IntUnaryOperator ports) {
            backend = closeLater(newBackend(ports, LONG_LEASE));
            claim = claim(LONG_LEASE).withLimit(limit);
            answer(backend.start(this));
            assertThat(ask()).isInstanceOf(AcquireOutcome.Taken.class);
        }

        AcquireOutcome ask() {
            return answer(backend.acquire(claim, true));
        }

        /** Asks as the engine would, until its watch has started and nothing wakes it any more. */
        void settle() {
            eventually()
                    .ignoreExceptions()
                    .during(Duration.ofMillis(200))
                    .until(() -> ask() instanceof AcquireOutcome.Taken && wakeUps.getAndSet(0) == 0);
        }

        @Override
        public void wake(String key) {
            wakeUps.incrementAndGet();
        }

        @Override
        public void lost(Claim claim, String reason) {}
    }
}

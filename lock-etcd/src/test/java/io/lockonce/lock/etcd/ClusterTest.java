package io.lockonce.lock.etcd;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.test.ContractFixture;
import io.lockonce.test.server.EtcdCluster;
import io.lockonce.test.server.Loopback;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ClusterTest extends ContractFixture {

    @AutoClose
    private static final EtcdCluster CLUSTER = EtcdCluster.start(3);

    private List<String> endpoints = CLUSTER.endpoints(port -> port);

    @Override
    protected LockBackend newBackend(IntUnaryOperator ports, Duration lease) {
        return EtcdLockBackend.connectingTo(EtcdServers.of(endpoints), "lockonce");
    }

    @Override
    protected List<String> entriesInStore() {
        throw new UnsupportedOperationException();
    }

    @Test
    void aHolderAndItsWaiterGoOnWhenTheirMemberIsTheLeaderAndIsKilled() throws Exception {
        endpoints = CLUSTER.endpointsStartingWith(true);
        LockEngine rival = jvm();
        Future<Long> waiter;
        long token;
        try (LockHandle lock = jvm().acquire(LockRequest.of(key))) {
            token = lock.fencingToken();
            waiter = inBackground(() -> rival.execute(key, LockHandle::fencingToken));
            awaitState(1, 1);
            closeLater(CLUSTER.killLeader()::run);
        }
        assertThat(waiter.get(20, TimeUnit.SECONDS)).isGreaterThan(token);
    }

    @Test
    void aWaiterOnAFrozenMemberStillEnters() throws Exception {
        endpoints = CLUSTER.endpointsStartingWith(false);
        LockEngine rival = jvm(port -> port, Duration.ofMinutes(5));
        endpoints = CLUSTER.endpointsStartingWith(true);
        Future<Long> waiter;
        try (LockHandle lock = jvm().acquire(LockRequest.of(key))) {
            waiter = inBackground(() -> rival.execute(key, LockHandle::fencingToken));
            awaitState(1, 1);
            closeLater(CLUSTER.pause(false)::run);
        }
        assertThat(waiter.get(15, TimeUnit.SECONDS)).isPositive();
    }

    /** By its own clock, every lease that the old leader knows has expired by then. */
    @Test
    void aLeaderThatWakesFromALongPauseTakesNoLockAway() {
        Duration lease = Duration.ofSeconds(10);
        endpoints = CLUSTER.endpointsStartingWith(false);
        try (LockHandle lock = jvm(port -> port, lease).acquire(LockRequest.of(key))) {
            List<String> holders = state().holders();
            Runnable resume = CLUSTER.pause(true);
            try {
                eventually().during(lease.plusSeconds(1)).until(lock::isHeld);
            } finally {
                resume.run();
            }

            eventually()
                    .ignoreExceptions()
                    .during(Duration.ofSeconds(3))
                    .until(() -> lock.isHeld() && state().holders().equals(holders));
        }
    }

    @Test
    void anEndpointThatIsDownAtTheStartIsPassedOver() {
        endpoints = List.of(Loopback.HOST + ":" + Loopback.freePort(), endpoints.get(0));

        assertThat(isFreeFor(jvm())).isTrue();
    }
}

package io.lockonce.lock.zookeeper;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.lock.LockHandle;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.LockEngine;
import io.lockonce.lock.spi.Ability;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.test.RemoteLockBackendContract;
import io.lockonce.test.server.ZooKeeperEnsemble;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.function.IntUnaryOperator;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryNTimes;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class EnsembleTest extends RemoteLockBackendContract {

    @AutoClose
    private static final ZooKeeperEnsemble ENSEMBLE = ZooKeeperEnsemble.start();

    @Override
    protected LockBackend newBackend(IntUnaryOperator ports, Duration lease) {
        return ZooKeeperLockBackend.connectingTo(ENSEMBLE.connectString(ports), lease, "lockonce");
    }

    @Override
    protected List<String> entriesInStore() {
        try (CuratorFramework operator =
                CuratorFrameworkFactory.newClient(ENSEMBLE.connectString(port -> port), new RetryNTimes(5, 200))) {
            operator.start();
            return operator.getChildren().forPath("/lockonce/locks");
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    protected Set<Ability> abilities() {
        return Set.of(Ability.SHARING, Ability.ADMINISTRATION);
    }

    @Override
    protected void restartServer() {
        ENSEMBLE.killLeader().run();
    }

    @Override
    protected int distinctKeys() {
        return 1_000;
    }

    @Override
    protected int awaitedKeys() {
        return 1_000;
    }

    @Override
    protected Duration reconnectTime() {
        return Duration.ofSeconds(2);
    }

    @Override
    protected Duration outageLease() {
        return Duration.ofSeconds(8);
    }

    @Test
    void aHolderSurvivesTheLeadersDeath() throws Exception {
        LockEngine rival = jvm();
        Future<Long> waiter;
        long token;
        try (LockHandle lock = jvm(port -> port, outageLease()).acquire(LockRequest.of(key))) {
            token = lock.fencingToken();
            waiter = inBackground(() -> rival.execute(key, LockHandle::fencingToken));
            awaitState(1, 1);

            closeLater(ENSEMBLE.killLeader()::run);

            eventually().during(outageLease().plusSeconds(1)).until(lock::isHeld);
            assertThat(waiter).isNotDone();
        }
        assertThat(waiter.get()).isGreaterThan(token);
    }
}

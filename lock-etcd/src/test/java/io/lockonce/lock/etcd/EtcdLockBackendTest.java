package io.lockonce.lock.etcd;

import io.lockonce.lock.spi.Ability;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.test.RemoteLockBackendContract;
import io.lockonce.test.server.EtcdCluster;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.AutoClose;

class EtcdLockBackendTest extends RemoteLockBackendContract {

    @AutoClose
    private static final EtcdCluster SERVER = EtcdCluster.start(1);

    private final Operator operator = closeLater(new Operator(Operator.serversOf(SERVER)));

    @Override
    protected LockBackend newBackend(IntUnaryOperator ports, Duration lease) {
        return EtcdLockBackend.connectingTo(EtcdServers.of(SERVER.endpoints(ports)), "lockonce");
    }

    @Override
    protected List<String> entriesInStore() {
        return operator.entries();
    }

    @Override
    protected Set<Ability> abilities() {
        return Set.of(Ability.SHARING, Ability.ADMINISTRATION);
    }

    @Override
    protected boolean countsTurnsAhead() {
        return true;
    }

    @Override
    protected boolean keepsTimes() {
        return false;
    }

    @Override
    protected void restartServer() {
        SERVER.restart();
    }

    @Override
    protected int distinctKeys() {
        return 15_000;
    }

    @Override
    protected List<String> reservedSuffixes() {
        return List.of("/owner", "/", "%", "%25", "%252F", "0");
    }
}

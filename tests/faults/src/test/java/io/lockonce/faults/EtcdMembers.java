package io.lockonce.faults;

import io.lockonce.lock.etcd.EtcdLockBackend;
import io.lockonce.lock.etcd.EtcdServers;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.test.server.EtcdCluster;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Three etcd servers. */
final class EtcdMembers implements Servers {

    private final EtcdCluster cluster = EtcdCluster.start(3);
    private final LockBackend operator =
            EtcdLockBackend.connectingTo(EtcdServers.of(cluster.endpoints(port -> port)), "lockonce");

    @Override
    public String address() {
        return String.join(",", cluster.endpoints(port -> port));
    }

    @Override
    public List<InjectableFault> faults() {
        return List.of(
                new InjectableFault("server paused", random -> cluster.pause(false)),
                new InjectableFault("leader paused", random -> {
                    Runnable resume = cluster.pause(true);
                    // Long enough for an election, and for every lease that it knows to end.
                    LockSupport.parkNanos(Backend.LEASE.plusSeconds(1).toNanos());
                    return resume;
                }),
                new InjectableFault("leader lost", random -> cluster.killLeader()));
    }

    @Override
    public List<String> locks() {
        return operator.list("", 1_000).toCompletableFuture().join().keys();
    }

    @Override
    public long size() {
        return (long) cluster.metric("etcd_debugging_mvcc_keys_total ") / 3;
    }

    @Override
    public void close() {
        operator.close();
        cluster.close();
    }
}

package io.lockonce.faults;

import io.lockonce.test.server.ZooKeeperEnsemble;
import java.util.List;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.KeeperException;

/** Three ZooKeeper servers. A session expires whenever a worker's fault outlasts the lease. */
final class ZooKeeperServers implements Servers {

    private static final String ROOT = "/lockonce/locks";

    private final ZooKeeperEnsemble ensemble = ZooKeeperEnsemble.start();
    private final CuratorFramework operator = CuratorFrameworkFactory.newClient(address(), new RetryNTimes(20, 200));

    ZooKeeperServers() {
        operator.start();
    }

    @Override
    public String address() {
        return ensemble.connectString(port -> port);
    }

    @Override
    public List<InjectableFault> faults() {
        return List.of(
                new InjectableFault("server paused", random -> ensemble.pause(random.nextBoolean())),
                new InjectableFault("leader lost", random -> ensemble.killLeader()));
    }

    @Override
    public List<String> locks() {
        return children(ROOT).stream()
                .flatMap(queue -> children(ROOT + "/" + queue).stream())
                .toList();
    }

    @Override
    public long size() {
        return children(ROOT).size() + locks().size();
    }

    private List<String> children(String path) {
        try {
            return operator.getChildren().forPath(path);
        } catch (KeeperException.NoNodeException gone) {
            return List.of();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void close() {
        operator.close();
        ensemble.close();
    }
}

package io.lockonce.lock.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.lock.spi.LockBackend;
import io.lockonce.test.server.ZooKeeperServer;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.api.ACLProvider;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooDefs.Perms;
import org.apache.zookeeper.data.ACL;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What start-up finds out about ZooKeeper. */
class TrialTest {

    private static final int NEEDED = Perms.CREATE | Perms.READ | Perms.DELETE;

    @AutoClose
    private static final ZooKeeperServer SERVER = ZooKeeperServer.start();

    @ParameterizedTest
    @ValueSource(ints = {Perms.CREATE, Perms.READ, Perms.DELETE})
    void aMissingPermissionStopsStartUp(int missing) {
        try (CuratorFramework client = client(NEEDED & ~missing);
                LockBackend backend = ZooKeeperLockBackend.using(client, "without" + missing)) {
            assertThatThrownBy(start(backend)::join)
                    .cause()
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContainingAll("NOAUTH", "/without" + missing + "/locks", "create, read and delete");
        }
    }

    @Test
    void instancesThatStartTogetherLeaveNothing() throws Exception {
        try (CuratorFramework client = client(NEEDED)) {
            List<ZooKeeperLockBackend> backends = Stream.generate(() -> ZooKeeperLockBackend.using(client, "together"))
                    .limit(4)
                    .toList();

            backends.stream().map(TrialTest::start).toList().forEach(CompletableFuture::join);

            assertThat(client.getChildren().forPath("/together/locks")).isEmpty();
            backends.forEach(LockBackend::close);
        }
    }

    @Test
    void aConnectStringForProtectedNodesIsToldToUseAClientWithCredentials() throws Exception {
        try (CuratorFramework owner = client(NEEDED);
                LockBackend backend =
                        ZooKeeperLockBackend.connectingTo(SERVER.connectString(), Duration.ofSeconds(30), "closed")) {
            owner.create().withACL(Ids.CREATOR_ALL_ACL).forPath("/closed");

            assertThatThrownBy(start(backend)::join)
                    .cause()
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContainingAll("NOAUTH", "CuratorFramework bean");
        }
    }

    private static CompletableFuture<Void> start(LockBackend backend) {
        return backend.start(new IgnoringListener()).toCompletableFuture();
    }

    private static CuratorFramework client(int permissions) {
        List<ACL> acl = Collections.singletonList(new ACL(permissions, Ids.AUTH_IDS));
        CuratorFramework client = CuratorFrameworkFactory.builder()
                .connectString(SERVER.connectString())
                .retryPolicy(new RetryNTimes(5, 200))
                .authorization("digest", "shop:secret".getBytes(UTF_8))
                .aclProvider(new ACLProvider() {
                    @Override
                    public List<ACL> getDefaultAcl() {
                        return acl;
                    }

                    @Override
                    public List<ACL> getAclForPath(String path) {
                        return acl;
                    }
                })
                .build();
        client.start();
        return client;
    }
}

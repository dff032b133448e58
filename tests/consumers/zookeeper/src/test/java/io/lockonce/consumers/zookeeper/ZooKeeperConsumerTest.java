package io.lockonce.consumers.zookeeper;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockonce.consumers.ConsumerContract;
import io.lockonce.consumers.Library;
import io.lockonce.consumers.zookeeper.Accounts.Account;
import io.lockonce.test.server.ZooKeeperServer;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryOneTime;
import org.apache.zookeeper.KeeperException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

@SpringBootTest
class ZooKeeperConsumerTest extends ConsumerContract {

    @AutoClose
    private static final ZooKeeperServer ZOOKEEPER = ZooKeeperServer.start();

    @Autowired
    private Accounts accounts;

    @DynamicPropertySource
    static void connect(DynamicPropertyRegistry properties) {
        properties.add("lockonce.lock.zookeeper.connect-string", ZOOKEEPER::connectString);
    }

    @Override
    protected Set<Library> libraries() {
        return Set.of(Library.CURATOR, Library.ZOOKEEPER);
    }

    @Override
    protected Class<?> annotatedBean() {
        return Accounts.class;
    }

    @Override
    protected Class<?> argument() {
        return Account.class;
    }

    @Test
    void aMethodHoldsItsLockInZooKeeper() {
        try (CuratorFramework client =
                CuratorFrameworkFactory.newClient(ZOOKEEPER.connectString(), new RetryOneTime(0))) {
            client.start();

            String inside = accounts.change(
                    new Account("a"), () -> contenders(client, "account:a").size() + " node");

            assertThat(inside).isEqualTo("1 node");
            assertThat(contenders(client, "account:a")).isEmpty();
        }
    }

    @Test
    void anotherThreadGetsTheFallback() {
        Account account = new Account("b");
        Supplier<String> rival = () -> accounts.change(account, () -> "entered");

        assertThat(accounts.change(
                        account,
                        () -> CompletableFuture.supplyAsync(rival, task -> new Thread(task).start())
                                .join()))
                .isEqualTo("busy");
        assertThat(rival.get()).isEqualTo("entered");
    }

    private static List<String> contenders(CuratorFramework client, String key) {
        try {
            return client.getChildren().forPath("/lockonce/locks/" + key);
        } catch (KeeperException.NoNodeException unused) {
            return List.of();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }
}

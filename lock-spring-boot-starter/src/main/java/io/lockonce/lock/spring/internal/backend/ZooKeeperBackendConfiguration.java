package io.lockonce.lock.spring.internal.backend;

import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spring.internal.boot.BackendProvider;
import io.lockonce.lock.zookeeper.ZooKeeperLockBackend;
import java.time.Duration;
import java.util.function.Supplier;
import org.apache.curator.framework.CuratorFramework;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;

/** The backend {@code zookeeper}, on its own client or else on the application's {@code CuratorFramework}. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(ZooKeeperBackendConfiguration.Settings.class)
final class ZooKeeperBackendConfiguration extends BackendProvider {

    private static final String CLIENT = "org.apache.curator.framework.CuratorFramework";
    private static final String CONNECT_STRING = "lockonce.lock.zookeeper.connect-string";
    private static final String HOW_TO_SET_UP = "For ZooKeeper, add org.apache.curator:curator-framework, and define a"
            + " CuratorFramework bean or set " + CONNECT_STRING + ".";

    private final Settings settings;

    ZooKeeperBackendConfiguration(ConfigurableApplicationContext context, Settings settings) {
        super(context, "zookeeper", HOW_TO_SET_UP, Trait.AUTOMATIC, Trait.SUGGESTED);
        this.settings = settings;
    }

    @Override
    protected @Nullable Supplier<LockBackend> factory(String prefix) {
        String servers = settings.connectString();
        if (servers != null && isSet(CONNECT_STRING, servers, CLIENT)) {
            return () -> ZooKeeperLockBackend.connectingTo(servers, settings.sessionTimeout(), prefix);
        }
        return hasBean(CLIENT)
                ? () -> ZooKeeperLockBackend.using(client(CuratorFramework.class, CONNECT_STRING), prefix)
                : null;
    }

    /**
     * A ZooKeeper client of Lockonce's own.
     *
     * @param connectString Servers to use in place of the application's CuratorFramework, as host:port,host:port.
     * @param sessionTimeout Session timeout to ask for with connect-string. What the servers grant is the lease.
     */
    @ConfigurationProperties("lockonce.lock.zookeeper")
    record Settings(
            @Nullable String connectString,
            @DefaultValue("30s") Duration sessionTimeout) {}
}

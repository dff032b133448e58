package io.lockonce.lock.spring.internal.backend;

import io.lockonce.lock.redis.RedLockBackend;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spring.internal.boot.BackendProvider;
import io.lockonce.support.boot.RedisSettings;
import io.lockonce.support.boot.StoreAddress;
import io.lockonce.support.expression.Durations;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;

/** The backend {@code redlock}, on the servers in {@code lockonce.lock.redlock.nodes}. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(RedLockBackendConfiguration.Settings.class)
final class RedLockBackendConfiguration extends BackendProvider {

    private final RedisSettings servers;
    private final Settings settings;

    RedLockBackendConfiguration(ConfigurableApplicationContext context, RedisSettings servers, Settings settings) {
        super(
                context,
                "redlock",
                "For RedLock, add spring-boot-starter-data-redis and set lockonce.lock.redlock.nodes.",
                Trait.AUTOMATIC);
        this.servers = servers;
        this.settings = settings;
    }

    @Override
    protected @Nullable Supplier<LockBackend> factory(String prefix) {
        if (!isSet(
                "lockonce.lock.redlock.nodes", String.join("", settings.nodes()), RedisBackendConfiguration.CLIENT)) {
            return null;
        }
        Duration maxLease = Durations.parse("redlock.max-lease", settings.maxLease());
        return () -> RedLockBackend.connectingTo(settings.nodes(), maxLease, servers.acceptEviction(), prefix);
    }

    @Override
    protected String address() {
        return settings.nodes().stream().map(StoreAddress::ofUrl).collect(Collectors.joining(" and"));
    }

    /**
     * Locks on a majority of independent Redis servers.
     *
     * @param nodes Three or more servers, each as host:port or redis[s]://[[user]:password@]host[:port][/database].
     * @param maxLease Cap on every lease, and how long a node that has restarted may not vote. It must be the same in
     *     all applications that share locks.
     */
    @ConfigurationProperties("lockonce.lock.redlock")
    record Settings(
            @DefaultValue List<String> nodes,
            @DefaultValue("30s") String maxLease) {

        /** Leaves out the nodes, which may contain passwords. */
        @Override
        public String toString() {
            return "Redlock";
        }
    }
}

package io.lockonce.lock.spring.internal.boot;

import io.lockonce.jdbc.SchemaMode;
import io.lockonce.lock.LockRequest;
import io.lockonce.lock.engine.EngineSettings;
import io.lockonce.support.expression.Durations;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The settings of distributed locks.
 *
 * @param backend Backend for locks that name none. If unset, redis, redlock or zookeeper is taken when exactly
 *     one is set up.
 * @param waitTime How long a call waits for its lock, up to 365 days, or "forever".
 * @param leaseTime How long a lock outlives a holder that has died, from 100ms to 24h. A live holder's lease is
 *     renewed.
 * @param maxWaiters How many threads of one JVM may wait for one key. Further calls time out at once.
 * @param interruptOnLoss Whether a holder's thread is interrupted when its lock is lost.
 * @param shutdownGrace How long holders may take to finish at shutdown, up to 24h.
 * @param prefix Start of every name in the store. Applications share locks when it is the same.
 * @param host How this machine is named to operators and in timeouts. If unset, its host name.
 */
@ConfigurationProperties("lockonce.lock")
record LockProperties(
        @Nullable String backend,
        @DefaultValue("10s") String waitTime,
        @DefaultValue("30s") String leaseTime,
        @DefaultValue("100000") int maxWaiters,
        @DefaultValue("true") boolean interruptOnLoss,
        @DefaultValue("30s") String shutdownGrace,
        @DefaultValue("lockonce") String prefix,
        @Nullable String host,
        @DefaultValue Redis redis,
        @DefaultValue Zookeeper zookeeper,
        @DefaultValue Redlock redlock,
        @DefaultValue Redisson redisson,
        @DefaultValue Jdbc jdbc,
        @DefaultValue Caches cache) {

    EngineSettings engineSettings() {
        return new EngineSettings(
                Durations.parse("wait-time", waitTime),
                Durations.parse("lease-time", leaseTime),
                maxWaiters,
                interruptOnLoss,
                Durations.parse("shutdown-grace", shutdownGrace));
    }

    /**
     * Locks on Redis.
     *
     * @param gracePeriod How long, after a restart, a flush or a failover, holders may take their locks back while
     *     nobody else is granted one. A whole lease also covers a holder that is cut off at that time.
     */
    record Redis(@DefaultValue("3s") String gracePeriod) {}

    /**
     * A ZooKeeper client of Lockonce's own.
     *
     * @param connectString Servers to use in place of the application's CuratorFramework, as host:port,host:port.
     * @param sessionTimeout Session timeout to ask for with connect-string. What the servers grant is the lease.
     */
    record Zookeeper(
            @Nullable String connectString,
            @DefaultValue("30s") Duration sessionTimeout) {}

    /**
     * Locks on a majority of independent Redis servers.
     *
     * @param nodes Three or more servers, each as host:port or redis[s]://[[user]:password@]host[:port][/database].
     * @param maxLease Cap on every lease, and how long a node that has restarted may not vote. It must be the same in
     *     all applications that share locks.
     */
    record Redlock(
            @DefaultValue List<String> nodes,
            @DefaultValue("30s") String maxLease) {

        @Override
        public String toString() {
            return "Redlock";
        }
    }

    /**
     * Locks that are shared with Redisson's getLock.
     *
     * @param bridge Whether holders also exclude instances whose backend is redis, on the server that those use. It is
     *     the step before switching to that backend.
     */
    record Redisson(boolean bridge) {}

    /**
     * Locks in the application's database.
     *
     * @param initializeSchema When to create the lock and fence tables if they are missing.
     */
    record Jdbc(@DefaultValue("embedded") SchemaMode initializeSchema) {}

    /**
     * The guard against cache stampedes.
     *
     * @param enabled Whether a Cacheable method with sync = true loads a missing entry once across all JVMs.
     * @param waitTime How long a miss waits while another caller loads the entry.
     */
    record Caches(boolean enabled, @DefaultValue("1m") String waitTime) {

        LockRequest request() {
            return LockRequest.of("cache")
                    .name("cache")
                    .waitTime(Durations.parse("lockonce.lock.cache.wait-time", waitTime));
        }
    }
}

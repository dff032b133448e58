package io.lockonce.lock.spring.internal.boot;

import io.lockonce.lock.engine.EngineSettings;
import io.lockonce.support.expression.Durations;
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
        @Nullable String host) {

    EngineSettings engineSettings() {
        return new EngineSettings(
                Durations.parse("wait-time", waitTime),
                Durations.parse("lease-time", leaseTime),
                maxWaiters,
                interruptOnLoss,
                Durations.parse("shutdown-grace", shutdownGrace));
    }
}

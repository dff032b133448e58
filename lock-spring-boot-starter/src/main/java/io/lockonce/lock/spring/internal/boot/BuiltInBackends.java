package io.lockonce.lock.spring.internal.boot;

import io.lockonce.internal.Keys;
import io.lockonce.lock.jdbc.JdbcLockBackend;
import io.lockonce.lock.local.LocalLockBackend;
import io.lockonce.lock.redis.RedLockBackend;
import io.lockonce.lock.redis.RedisLockBackend;
import io.lockonce.lock.redisson.RedissonLockBackend;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.zookeeper.ZooKeeperLockBackend;
import io.lockonce.redis.RedisOptions;
import io.lockonce.redis.RedissonScriptRunner;
import io.lockonce.redis.ScriptRunners;
import io.lockonce.support.SetupException;
import io.lockonce.support.boot.OptionalBeans;
import io.lockonce.support.boot.RedisSettings;
import io.lockonce.support.expression.Durations;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.apache.curator.framework.CuratorFramework;
import org.jspecify.annotations.Nullable;
import org.redisson.api.RedissonClient;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** Finds the stores that the application has set up. Their client libraries may be missing, so none is touched yet. */
final class BuiltInBackends {

    /** What each backend needs. */
    static final Map<String, String> SET_UP = Map.of(
            "redis",
            "For Redis, add spring-boot-starter-data-redis.",
            "redlock",
            "For RedLock, add spring-boot-starter-data-redis and set lockonce.lock.redlock.nodes.",
            "redisson",
            "For Redisson, define a RedissonClient bean.",
            "jdbc",
            "For the database, add spring-boot-starter-jdbc and a DataSource, and set lockonce.lock.backend=jdbc.",
            "zookeeper",
            "For ZooKeeper, add org.apache.curator:curator-framework, and define a CuratorFramework bean or set"
                    + " lockonce.lock.zookeeper.connect-string.");

    private static final String REDIS_FACTORY = "org.springframework.data.redis.connection.RedisConnectionFactory";
    private static final String CURATOR = "org.apache.curator.framework.CuratorFramework";
    private static final String OWN_BEAN = "a LockBackend bean of your own";

    private final ConfigurableApplicationContext context;
    private final LockProperties properties;
    private final RedisSettings redis;
    private final RedisOptions options;
    private final String prefix;
    private final Duration gracePeriod;

    BuiltInBackends(ConfigurableApplicationContext context, LockProperties properties, RedisSettings redis) {
        this.context = context;
        this.properties = properties;
        this.redis = redis;
        options = new RedisOptions(redis.replicaAcks(), redis.acceptEviction());
        prefix = Keys.requireValidPrefix(properties.prefix());
        gracePeriod = Durations.parse("redis.grace-period", properties.redis().gracePeriod());
    }

    Map<String, Supplier<LockBackend>> offers() {
        Map<String, Supplier<LockBackend>> offers = new HashMap<>();
        offers.put("local", LocalLockBackend::new);
        if (isSet(redis.url(), "lockonce.redis.url", REDIS_FACTORY, "redis") || hasBean(REDIS_FACTORY)) {
            offers.put("redis", this::redis);
        }
        LockProperties.Redlock redLock = properties.redlock();
        if (isSet(String.join("", redLock.nodes()), "lockonce.lock.redlock.nodes", REDIS_FACTORY, "redlock")) {
            Duration maxLease = Durations.parse("redlock.max-lease", redLock.maxLease());
            offers.put(
                    "redlock",
                    () -> RedLockBackend.connectingTo(redLock.nodes(), maxLease, redis.acceptEviction(), prefix));
        }
        if (hasBean("org.redisson.api.RedissonClient")) {
            offers.put("redisson", this::redisson);
        }
        String servers = properties.zookeeper().connectString();
        String property = "lockonce.lock.zookeeper.connect-string";
        if (servers != null && isSet(servers, property, CURATOR, "zookeeper")) {
            offers.put(
                    "zookeeper",
                    () -> ZooKeeperLockBackend.connectingTo(
                            servers, properties.zookeeper().sessionTimeout(), prefix));
        } else if (hasBean(CURATOR)) {
            offers.put("zookeeper", () -> ZooKeeperLockBackend.using(only(CuratorFramework.class, property), prefix));
        }
        if (hasBean(DataSource.class.getName()) && hasClass("org.springframework.jdbc.core.RowMapper")) {
            offers.put(
                    "jdbc",
                    () -> JdbcLockBackend.using(
                            only(DataSource.class, OWN_BEAN), properties.jdbc().initializeSchema(), prefix));
        }
        return offers;
    }

    private RedisLockBackend redis() {
        String url = redis.url();
        return new RedisLockBackend(
                StringUtils.hasText(url)
                        ? ScriptRunners.connectingTo(url, options)
                        : ScriptRunners.using(only(RedisConnectionFactory.class, "lockonce.redis.url"), options),
                prefix,
                gracePeriod);
    }

    private LockBackend redisson() {
        RedissonClient client = only(RedissonClient.class, OWN_BEAN);
        if (!properties.redisson().bridge()) {
            return new RedissonLockBackend(
                    client,
                    options,
                    new RedisLockBackend(new RedissonScriptRunner(client, options), prefix, gracePeriod));
        } else if (!hasClass(REDIS_FACTORY)) {
            throw new SetupException(
                    "lockonce.lock.redisson.bridge needs the redis backend.", SET_UP.getOrDefault("redis", ""));
        }
        return new RedissonLockBackend(client, options, redis());
    }

    private boolean isSet(@Nullable String value, String property, String clientClass, String backend) {
        if (StringUtils.hasText(value) && !hasClass(clientClass)) {
            throw new SetupException(
                    property + " is set, but its client library is missing.", SET_UP.getOrDefault(backend, ""));
        }
        return StringUtils.hasText(value);
    }

    private boolean hasBean(String className) {
        return OptionalBeans.count(context, className) > 0;
    }

    private boolean hasClass(String className) {
        return ClassUtils.isPresent(className, context.getClassLoader());
    }

    private <T> T only(Class<T> type, String alternative) {
        return OptionalBeans.only(context, type, LockEngineConfiguration.ENGINE, alternative);
    }
}

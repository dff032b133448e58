package io.lockonce.lock.spring.internal.backend;

import io.lockonce.lock.redis.RedisLockBackend;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spring.internal.boot.BackendProvider;
import io.lockonce.redis.RedisOptions;
import io.lockonce.redis.ScriptRunners;
import io.lockonce.support.boot.RedisSettings;
import io.lockonce.support.expression.Durations;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.StringUtils;

/** The backend {@code redis}, on the server at {@code lockonce.redis.url} or else on the application's own. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties({RedisSettings.class, RedisBackendConfiguration.Settings.class})
final class RedisBackendConfiguration extends BackendProvider {

    static final String CLIENT = "org.springframework.data.redis.connection.RedisConnectionFactory";
    static final String HOW_TO_SET_UP = "For Redis, add spring-boot-starter-data-redis.";
    static final String REDISSON = "org.redisson.api.RedissonClient";
    private static final String URL = "lockonce.redis.url";
    private static final Logger log = LoggerFactory.getLogger(RedisBackendConfiguration.class);

    private final Environment environment;
    private final RedisSettings server;
    private final Settings settings;

    RedisBackendConfiguration(ConfigurableApplicationContext context, RedisSettings server, Settings settings) {
        super(context, "redis", HOW_TO_SET_UP, Trait.AUTOMATIC, Trait.SUGGESTED);
        environment = context.getEnvironment();
        this.server = server;
        this.settings = settings;
    }

    @Override
    protected @Nullable Supplier<LockBackend> factory(String prefix) {
        // A wrong setting fails start-up even if no lock uses Redis yet.
        var unusedOptions = options();
        var unusedPeriod = gracePeriod();
        return isSetUp() ? () -> create(prefix) : null;
    }

    boolean isSetUp() {
        return isSet(URL, server.url(), CLIENT) || hasBean(CLIENT);
    }

    RedisLockBackend create(String prefix) {
        if (hasBean(REDISSON) && !StringUtils.hasText(environment.getProperty("lockonce.lock.backend"))) {
            log.warn("The backend redis does not exclude code that calls RedissonClient.getLock with the same key. Set"
                    + " lockonce.lock.backend to redisson if it must, or to redis to turn this warning off.");
        }
        String url = server.url();
        return new RedisLockBackend(
                StringUtils.hasText(url)
                        ? ScriptRunners.connectingTo(url, options())
                        : ScriptRunners.using(client(RedisConnectionFactory.class, URL), options()),
                prefix,
                gracePeriod());
    }

    RedisOptions options() {
        return new RedisOptions(server.replicaAcks(), server.acceptEviction());
    }

    Duration gracePeriod() {
        return Durations.parse("redis.grace-period", settings.gracePeriod());
    }

    /**
     * Locks on Redis.
     *
     * @param gracePeriod How long, after a restart, a flush or a failover, holders may take their locks back while
     *     nobody else is granted one. A whole lease also covers a holder that is cut off at that time.
     */
    @ConfigurationProperties("lockonce.lock.redis")
    record Settings(@DefaultValue("3s") String gracePeriod) {}
}

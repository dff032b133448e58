package io.lockonce.lock.spring.internal.backend;

import io.lockonce.lock.redis.RedisLockBackend;
import io.lockonce.lock.redisson.RedissonLockBackend;
import io.lockonce.lock.spi.LockBackend;
import io.lockonce.lock.spring.internal.boot.BackendProvider;
import io.lockonce.redis.RedissonScriptRunners;
import io.lockonce.support.SetupException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.redisson.api.RedissonClient;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;

/** The backend {@code redisson}, on the application's {@code RedissonClient}. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(RedissonBackendConfiguration.Settings.class)
final class RedissonBackendConfiguration extends BackendProvider {

    private final RedisBackendConfiguration redis;
    private final Settings settings;

    RedissonBackendConfiguration(
            ConfigurableApplicationContext context, RedisBackendConfiguration redis, Settings settings) {
        super(context, "redisson", "For Redisson, define a RedissonClient bean.");
        this.redis = redis;
        this.settings = settings;
    }

    @Override
    protected @Nullable Supplier<LockBackend> factory(String prefix) {
        return hasBean(RedisBackendConfiguration.REDISSON) ? () -> create(prefix) : null;
    }

    /**
     * Existing code may take Redisson's own locks, which no other backend would exclude. Where {@code redis} is set up,
     * as it is by Redisson's starter, it is the default all the same, with a warning.
     */
    @Override
    protected @Nullable String whyDefaultMustBeNamed() {
        return redis.isSetUp() && !settings.bridge()
                ? null
                : "The application has a RedissonClient, whose locks only the backend redisson excludes.";
    }

    private LockBackend create(String prefix) {
        RedissonClient client = client(RedissonClient.class, "a LockBackend bean of your own");
        if (settings.bridge() && !hasClass(RedisBackendConfiguration.CLIENT)) {
            throw new SetupException(
                    "lockonce.lock.redisson.bridge needs the redis backend.", RedisBackendConfiguration.HOW_TO_SET_UP);
        }
        RedisLockBackend scripts = settings.bridge()
                ? redis.create(prefix)
                : new RedisLockBackend(
                        RedissonScriptRunners.using(client, redis.options()), prefix, redis.gracePeriod());
        return new RedissonLockBackend(client, redis.options(), scripts);
    }

    /**
     * Locks that are shared with Redisson's getLock.
     *
     * @param bridge Whether holders also exclude instances whose backend is redis, on the server that those use. It is
     *     the step before switching to that backend.
     */
    @ConfigurationProperties("lockonce.lock.redisson")
    record Settings(boolean bridge) {}
}

package io.lockonce.idempotent.internal.store.redis;

import io.lockonce.idempotent.internal.store.RecordStore;
import io.lockonce.idempotent.internal.store.RecordStoreProvider;
import io.lockonce.redis.RedisOptions;
import io.lockonce.redis.ScriptRunners;
import io.lockonce.support.boot.OptionalBeans;
import io.lockonce.support.boot.RedisSettings;
import io.lockonce.support.boot.StoreAddress;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.annotation.Order;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** Offers the {@code redis} store, on {@code lockonce.redis.url} or else on the application's connection factory. */
@Configuration(proxyBeanMethods = false)
@Order(2)
@EnableConfigurationProperties({RedisStoreProvider.StoreProperties.class, RedisSettings.class})
final class RedisStoreProvider implements RecordStoreProvider {

    private static final String FACTORY = "org.springframework.data.redis.connection.RedisConnectionFactory";

    private final ConfigurableApplicationContext context;
    private final StoreProperties properties;
    private final RedisSettings redis;

    /**
     * The Redis store.
     *
     * @param prefix Start of every Redis key.
     */
    @ConfigurationProperties("lockonce.idempotent")
    record StoreProperties(@DefaultValue("lockonce") String prefix) {}

    RedisStoreProvider(ConfigurableApplicationContext context, StoreProperties properties, RedisSettings redis) {
        this.context = context;
        this.properties = properties;
        this.redis = redis;
    }

    @Override
    public String name() {
        return "redis";
    }

    @Override
    public boolean isDefault() {
        return true;
    }

    @Override
    public String address() {
        return StringUtils.hasText(redis.url())
                ? StoreAddress.ofUrl(redis.url())
                : StoreAddress.ofClient(
                        context.getBean(ClassUtils.resolveClassName(FACTORY, context.getClassLoader())));
    }

    @Override
    public String instructions() {
        return "For Redis, add spring-boot-starter-data-redis.";
    }

    @Override
    public @Nullable RecordStore open() {
        String url = redis.url();
        RedisOptions options = new RedisOptions(redis.replicaAcks(), redis.acceptEviction());
        if (StringUtils.hasText(url) && ClassUtils.isPresent(FACTORY, context.getClassLoader())) {
            return new RedisRecordStore(() -> ScriptRunners.connectingTo(url, options), properties.prefix());
        }
        if (OptionalBeans.count(context, FACTORY) == 0) {
            return null;
        }
        // As an Object: Spring inspects this class's lambdas too, and the factory's type may be absent.
        Object factory = OptionalBeans.only(context, RedisConnectionFactory.class, OWNER_BEAN, "lockonce.redis.url");
        return new RedisRecordStore(
                () -> ScriptRunners.using((RedisConnectionFactory) factory, options), properties.prefix());
    }
}

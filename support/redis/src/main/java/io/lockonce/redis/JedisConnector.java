package io.lockonce.redis;

import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConfiguration.WithAuthentication;
import org.springframework.data.redis.connection.RedisPassword;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.util.StringUtils;
import redis.clients.jedis.Connection;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;

/** Opens Jedis connections outside the application's pool, so that a full pool cannot delay them. */
final class JedisConnector implements Connector {

    private final JedisClientConfiguration settings;
    private final WithAuthentication user;
    private final int database;
    private final @Nullable RedisSentinelConfiguration sentinels;

    /** Only reads the factory's settings, so it need not be started. */
    JedisConnector(JedisConnectionFactory factory) {
        settings = factory.getClientConfiguration();
        sentinels = factory.getSentinelConfiguration();
        database = factory.isRedisClusterAware() ? 0 : factory.getDatabase();
        user = Stream.<@Nullable WithAuthentication>of(
                        factory.getClusterConfiguration(), sentinels, factory.getStandaloneConfiguration())
                .filter(Objects::nonNull)
                .findFirst()
                .orElseThrow();
    }

    static Connector to(RedisUrl url) {
        var settings = JedisClientConfiguration.builder();
        if (url.tls()) {
            settings.useSsl();
        }
        return new JedisConnector(new JedisConnectionFactory(url.server(), settings.build()));
    }

    @Override
    public ServerConnection toServer(Address address) {
        return JedisServerConnection.over(connect(address, user.getUsername(), user.getPassword(), database));
    }

    @Override
    public ServerConnection toSentinel(Address address) {
        RedisSentinelConfiguration theirs = Objects.requireNonNull(sentinels);
        return JedisServerConnection.over(
                connect(address, theirs.getSentinelUsername(), theirs.getSentinelPassword(), 0));
    }

    @Override
    public ServerConnection subscribe(Address address, String channel, Consumer<String> listener) {
        return JedisServerConnection.listening(
                connect(address, user.getUsername(), user.getPassword(), database), channel, listener);
    }

    @Override
    public void close() {}

    @SuppressWarnings("deprecation") // The successors of these do not exist on Spring Boot 3.5.
    private Connection connect(Address address, @Nullable String name, RedisPassword password, int selected) {
        // Longer than a connection's own timeout, which has the clearer message.
        DefaultJedisClientConfig.Builder config = DefaultJedisClientConfig.builder()
                .timeoutMillis((int) ScriptRunner.TIMEOUT.plusSeconds(1).toMillis())
                .database(selected)
                .ssl(settings.isUseSsl());
        if (StringUtils.hasText(name)) {
            config.user(name);
        }
        password.map(String::new).ifPresent(config::password);
        settings.getClientName().ifPresent(config::clientName);
        settings.getSslSocketFactory().ifPresent(config::sslSocketFactory);
        settings.getSslParameters().ifPresent(config::sslParameters);
        settings.getHostnameVerifier().ifPresent(config::hostnameVerifier);
        settings.getCustomizer().ifPresent(customizer -> customizer.customize(config));
        return new Connection(new HostAndPort(address.host(), address.port()), config.build());
    }
}

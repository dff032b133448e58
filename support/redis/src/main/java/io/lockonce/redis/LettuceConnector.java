package io.lockonce.redis;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.RedisCredentialsProviderFactory;

/** Opens connections on the factory's client, or on its resources, so that they share its threads and settings. */
final class LettuceConnector implements Connector {

    private final LettuceConnectionFactory factory;
    private final boolean ownsFactory;
    private final RedisCredentialsProviderFactory credentials;
    private @Nullable RedisClient nodeClient;

    LettuceConnector(LettuceConnectionFactory factory, boolean ownsFactory) {
        this.factory = factory;
        this.ownsFactory = ownsFactory;
        credentials = factory.getClientConfiguration()
                .getRedisCredentialsProviderFactory()
                .orElse(new RedisCredentialsProviderFactory() {});
    }

    static Connector to(RedisUrl url) {
        var client = LettuceClientConfiguration.builder();
        if (url.tls()) {
            client.useSsl();
        }
        LettuceConnectionFactory factory = new LettuceConnectionFactory(url.server(), client.build());
        factory.start();
        return new LettuceConnector(factory, true);
    }

    @Override
    public ServerConnection toServer(Address address) {
        RedisURI server = uriOf(address);
        return LettuceServerConnection.over(
                server == null ? client().connect(StringCodec.UTF8) : client().connect(StringCodec.UTF8, server));
    }

    @Override
    public ServerConnection toSentinel(Address address) {
        RedisSentinelConfiguration sentinels = Objects.requireNonNull(factory.getSentinelConfiguration());
        RedisURI sentinel = uri(address, credentials.createSentinelCredentialsProvider(sentinels), 0);
        return LettuceServerConnection.over(client().connect(StringCodec.UTF8, sentinel));
    }

    @Override
    public ServerConnection subscribe(Address address, String channel, Consumer<String> listener) {
        RedisURI server = uriOf(address);
        StatefulRedisPubSubConnection<String, String> driverConnection = server == null
                ? client().connectPubSub(StringCodec.UTF8)
                : client().connectPubSub(StringCodec.UTF8, server);
        driverConnection.addListener(new RedisPubSubAdapter<>() {
            @Override
            public void message(String channel, String message) {
                listener.accept(message);
            }
        });
        driverConnection.async().subscribe(channel).whenComplete((done, failure) -> {
            if (failure != null) {
                WakeUps.warnIfRefused(channel, failure);
            }
        });
        return LettuceServerConnection.over(driverConnection);
    }

    @Override
    public synchronized void close() {
        if (nodeClient != null) {
            nodeClient.shutdownAsync();
        }
        if (ownsFactory) {
            factory.destroy();
        }
    }

    /** Returns null for a single server, whose URI the client has, even if it names a Unix socket. */
    private @Nullable RedisURI uriOf(Address address) {
        RedisConfiguration servers =
                factory.isClusterAware() ? factory.getClusterConfiguration() : factory.getSentinelConfiguration();
        return servers == null
                ? null
                : uri(
                        address,
                        credentials.createCredentialsProvider(servers),
                        factory.isClusterAware() ? 0 : factory.getDatabase());
    }

    private RedisURI uri(Address address, @Nullable RedisCredentialsProvider user, int database) {
        LettuceClientConfiguration settings = factory.getClientConfiguration();
        RedisURI.Builder uri = RedisURI.Builder.redis(address.host(), address.port())
                .withDatabase(database)
                .withSsl(settings.isUseSsl())
                .withVerifyPeer(settings.getVerifyMode())
                .withStartTls(settings.isStartTls())
                .withTimeout(settings.getCommandTimeout());
        settings.getClientName().ifPresent(uri::withClientName);
        if (user != null) {
            uri.withAuthentication(user);
        }
        return uri.build();
    }

    /** Looked up each time, because a factory that is stopped and started again has a new client. */
    private synchronized RedisClient client() {
        AbstractRedisClient theirs = factory.getRequiredNativeClient();
        if (theirs instanceof RedisClient single) {
            return single;
        }
        // A cluster client cannot open a plain connection to one node.
        if (nodeClient == null || !nodeClient.getResources().equals(theirs.getResources())) {
            nodeClient = RedisClient.create(theirs.getResources());
            nodeClient.setOptions(theirs.getOptions());
        }
        return nodeClient;
    }
}

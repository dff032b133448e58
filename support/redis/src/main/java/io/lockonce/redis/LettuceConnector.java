package io.lockonce.redis;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisSocketConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.RedisCredentialsProviderFactory;
import org.springframework.util.ReflectionUtils;

/** Opens connections on the factory's client, or on its resources, so that they share its threads and settings. */
final class LettuceConnector implements Connector {

    private final LettuceConnectionFactory factory;
    private final RedisConfiguration servers;
    private final boolean ownsFactory;
    private final RedisCredentialsProviderFactory credentials;
    private final Queue<CompletableFuture<Void>> closing = new ConcurrentLinkedQueue<>();
    private @Nullable RedisClient nodeClient;

    LettuceConnector(LettuceConnectionFactory factory, boolean ownsFactory) {
        this.factory = factory;
        servers = serversOf(factory);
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
        return adopt(server == null ? client().connect(StringCodec.UTF8) : client().connect(StringCodec.UTF8, server));
    }

    @Override
    public ServerConnection toSentinel(Address address) {
        RedisSentinelConfiguration sentinels = Objects.requireNonNull(factory.getSentinelConfiguration());
        RedisURI sentinel = uri(address, credentials.createSentinelCredentialsProvider(sentinels), 0);
        return adopt(client().connect(StringCodec.UTF8, sentinel));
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
        return adopt(driverConnection);
    }

    @Override
    public synchronized void close() {
        // The client stops next. It would close again a connection whose close has not ended, and warn of that.
        CompletableFuture.allOf(closing.toArray(CompletableFuture[]::new))
                .exceptionally(failure -> null)
                .completeOnTimeout(null, 1, TimeUnit.SECONDS)
                .join();
        if (nodeClient != null) {
            nodeClient.shutdownAsync();
        }
        if (ownsFactory) {
            factory.destroy();
        }
    }

    private ServerConnection adopt(StatefulRedisConnection<String, String> driverConnection) {
        return LettuceServerConnection.over(driverConnection, end -> {
            closing.removeIf(CompletableFuture::isDone);
            closing.add(end);
        });
    }

    /** Returns how to find the primary where the factory may also read from replicas of a single one. */
    Optional<Topology> staticTopology() {
        if (servers instanceof RedisStaticMasterReplicaConfiguration listed) {
            List<Address> nodes = listed.getNodes().stream()
                    .map(node -> new Address(node.getHostName(), node.getPort()))
                    .toList();
            return Optional.of(new StaticTopology(nodes, false, this));
        }
        // With a read preference, Lettuce takes its one address for that of any server in the group.
        return servers instanceof RedisStandaloneConfiguration one
                        && factory.getClientConfiguration().getReadFrom().isPresent()
                ? Optional.of(new StaticTopology(List.of(new Address(one.getHostName(), one.getPort())), true, this))
                : Optional.empty();
    }

    /** The factory has a getter for every kind of its settings but a static primary with replicas. */
    private static RedisConfiguration serversOf(LettuceConnectionFactory factory) {
        Field field =
                Objects.requireNonNull(ReflectionUtils.findField(LettuceConnectionFactory.class, "configuration"));
        ReflectionUtils.makeAccessible(field);
        // The getters come first, since the fields of a factory's proxy are empty.
        return Stream.<@Nullable RedisConfiguration>of(
                        factory.getClusterConfiguration(),
                        factory.getSentinelConfiguration(),
                        factory.getSocketConfiguration(),
                        (RedisConfiguration) ReflectionUtils.getField(field, factory))
                .filter(Objects::nonNull)
                .findFirst()
                .orElseGet(factory::getStandaloneConfiguration);
    }

    /** Returns null for a single server, whose URI the client has, even if it names a Unix socket. */
    private @Nullable RedisURI uriOf(Address address) {
        if (servers instanceof RedisSocketConfiguration
                || (servers instanceof RedisStandaloneConfiguration one
                        && address.equals(new Address(one.getHostName(), one.getPort())))) {
            return null;
        }
        return uri(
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

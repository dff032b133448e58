package io.lockonce.redis;

import java.lang.reflect.Method;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.redisson.Redisson;
import org.redisson.RedissonReactive;
import org.redisson.api.NodeType;
import org.redisson.api.RedissonClient;
import org.redisson.client.BaseRedisPubSubListener;
import org.redisson.client.ChannelName;
import org.redisson.client.RedisClient;
import org.redisson.client.RedisPubSubConnection;
import org.redisson.client.RedisPubSubListener;
import org.redisson.client.codec.StringCodec;
import org.redisson.config.Config;
import org.redisson.connection.ConnectionManager;
import org.redisson.misc.RedisURI;
import org.springframework.util.ReflectionUtils;

/**
 * Opens connections with a Redisson client's settings and threads, outside its pool. Redisson's own way to run a script
 * hides which connection it takes, so a restart could go unnoticed and {@code WAIT} could not follow a write. It also
 * passes each key through the application's {@code NameMapper}, which may need the calling thread.
 */
final class RedissonConnector implements Connector {

    /** Older versions have one list of listeners for all channels. */
    private static final @Nullable Method ADD_LISTENER_FOR_ALL =
            ReflectionUtils.findMethod(RedisPubSubConnection.class, "addListener", RedisPubSubListener.class);

    private final RedissonClient redisson;
    private final boolean ownsClient;
    private final ConnectionManager manager;
    private final RedissonServers servers;

    /** A cluster names its nodes by IP address, while their certificates name its one endpoint. */
    private final @Nullable String tlsName;

    RedissonConnector(RedissonClient redisson, boolean ownsClient) {
        this.redisson = redisson;
        this.ownsClient = ownsClient;
        // A bean behind a proxy is no Redisson, but gives the same connection manager to its reactive view.
        manager = redisson instanceof Redisson plain
                ? plain.getCommandExecutor().getConnectionManager()
                : ((RedissonReactive) redisson.reactive()).getCommandExecutor().getConnectionManager();
        servers = RedissonServers.of(redisson.getConfig());
        tlsName = redisson.getConfig().isClusterConfig() && servers.urls().size() == 1
                ? new RedisURI(servers.urls().get(0)).getHost()
                : null;
    }

    @SuppressWarnings("deprecation") // The successors of these do not exist in Redisson 3.
    static RedissonConnector to(RedisUrl url) {
        Config config = new Config()
                .setLazyInitialization(true)
                .setCodec(StringCodec.INSTANCE)
                .setThreads(1)
                .setNettyThreads(1);
        config.useSingleServer()
                .setAddress(
                        (url.tls() ? "rediss://" : "redis://") + url.address().inUrl())
                .setDatabase(url.server().getDatabase())
                .setUsername(url.server().getUsername())
                .setPassword(url.server().getPassword().map(String::new).orElse(null));
        return new RedissonConnector(Redisson.create(config), true);
    }

    static IllegalArgumentException unsupportedVersion(LinkageError cause) {
        return new UnfitServerException("Lockonce cannot work with this version of Redisson (" + cause
                + "). Use a version of org.redisson:redisson from 3.23 to 4.8.");
    }

    Topology topology() {
        return servers.topology().apply(this);
    }

    @Override
    public ServerConnection toServer(Address address) {
        return open(NodeType.MASTER, address, client -> RedissonServerConnection.over(client.connect()));
    }

    @Override
    public ServerConnection toSentinel(Address address) {
        if (redisson.getConfig().isLazyInitialization()) {
            // Redisson finds out whether its Sentinels want a password when it first connects.
            var unused = manager.getEntrySet();
        }
        return open(NodeType.SENTINEL, address, client -> RedissonServerConnection.over(client.connect()));
    }

    @Override
    public ServerConnection subscribe(Address address, String channel, Consumer<String> listener) {
        return open(NodeType.MASTER, address, client -> {
            RedisPubSubConnection driverConnection = client.connectPubSub();
            ServerConnection connection = RedissonServerConnection.over(driverConnection);
            RedisPubSubListener<Object> messages = new BaseRedisPubSubListener() {
                @Override
                public void onMessage(CharSequence from, Object message) {
                    listener.accept((String) message);
                }
            };
            if (ADD_LISTENER_FOR_ALL != null) {
                ReflectionUtils.invokeMethod(ADD_LISTENER_FOR_ALL, driverConnection, messages);
            } else {
                driverConnection.addListener(new ChannelName(channel), messages);
            }
            CompletableFuture<Void> subscribed = new CompletableFuture<>();
            subscribed.whenComplete((done, failure) -> {
                if (failure != null) {
                    WakeUps.warnIfRefused(channel, RedissonServerConnection.asReply(failure));
                }
            });
            var unused = driverConnection.subscribe(subscribed, StringCodec.INSTANCE, new ChannelName(channel));
            return connection;
        });
    }

    @Override
    public void close() {
        if (ownsClient) {
            redisson.shutdown(0, ScriptRunner.TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    /** As Redisson does, this passes Sentinels and the addresses that servers announce through the NatMapper. */
    private RedisURI uriOf(NodeType type, Address address) {
        String scheme = new RedisURI(servers.urls().get(0)).getScheme();
        return servers.urlOf(address)
                .filter(url -> type != NodeType.SENTINEL || url.contains("@"))
                .map(RedisURI::new)
                .orElseGet(() ->
                        manager.getServiceManager().toURI(scheme, address.host(), String.valueOf(address.port())));
    }

    /** Each connection has a client of its own, which owns no thread, because a client looks its host up only once. */
    private ServerConnection open(NodeType type, Address address, Function<RedisClient, ServerConnection> connect) {
        try {
            RedisClient client = manager.createClient(type, uriOf(type, address), tlsName);
            if (redisson.getConfig().isClusterConfig() && servers.urls().get(0).contains("@")) {
                RedisURI seed = new RedisURI(servers.urls().get(0));
                client.getConfig().setUsername(seed.getUsername()).setPassword(seed.getPassword());
            }
            // The application's ConnectionListener would take these connections for its own.
            client.getConfig().setConnectedListener(ignored -> {}).setDisconnectedListener(ignored -> {});
            return connect.apply(client);
        } catch (LinkageError e) {
            throw unsupportedVersion(e);
        }
    }
}

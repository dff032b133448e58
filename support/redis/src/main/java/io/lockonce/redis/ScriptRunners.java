package io.lockonce.redis;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.redisson.api.RedissonClient;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.ClassUtils;

/** Puts together the {@link ScriptRunner} for the application's driver and topology. */
public final class ScriptRunners {

    private ScriptRunners() {}

    /**
     * Returns a runner with the factory's server, Sentinels or cluster, and its credentials, TLS settings and database.
     *
     * @throws IllegalArgumentException if the driver is not supported
     */
    public static ScriptRunner using(RedisConnectionFactory factory, RedisOptions options) {
        if (factory instanceof LettuceConnectionFactory lettuce) {
            LettuceConnector connector = new LettuceConnector(lettuce, false);
            Optional<Topology> fixed = connector.staticTopology();
            if (fixed.isPresent()) {
                return new RoutingScriptRunner(connector, fixed.get(), options);
            }
            return runner(
                    connector,
                    lettuce.getClusterConfiguration(),
                    lettuce.getSentinelConfiguration(),
                    new Address(lettuce.getHostName(), lettuce.getPort()),
                    options);
        }
        if (factory instanceof JedisConnectionFactory jedis) {
            return runner(
                    new JedisConnector(jedis),
                    jedis.getClusterConfiguration(),
                    jedis.getSentinelConfiguration(),
                    new Address(jedis.getHostName(), jedis.getPort()),
                    options);
        }
        if (isInstance(factory, "org.redisson.spring.data.connection.RedissonConnectionFactory")) {
            // This opens no socket. The factory's client need not be a bean.
            try (RedisConnection connection = factory.getConnection()) {
                return RedissonScriptRunners.using((RedissonClient) connection.getNativeConnection(), options);
            }
        }
        throw new IllegalArgumentException("Lockonce needs the connection factory of Lettuce, Jedis or Redisson, but"
                + " found " + factory.getClass().getName() + ". Set lockonce.redis.url.");
    }

    /**
     * Returns a runner for {@code redis[s]://[[user]:password@]host[:port][/database]}.
     *
     * @throws IllegalArgumentException if the URL has another form, or there is no driver
     */
    public static ScriptRunner connectingTo(String url, RedisOptions options) {
        RedisUrl parsed = RedisUrl.parse(url);
        ClassLoader loader = ScriptRunners.class.getClassLoader();
        if (ClassUtils.isPresent("io.lettuce.core.RedisClient", loader)) {
            return runner(LettuceConnector.to(parsed), null, null, parsed.address(), options);
        }
        if (ClassUtils.isPresent("redis.clients.jedis.Jedis", loader)) {
            return runner(JedisConnector.to(parsed), null, null, parsed.address(), options);
        }
        if (ClassUtils.isPresent("org.redisson.Redisson", loader)) {
            return RedissonScriptRunners.connectingTo(parsed, options);
        }
        throw new IllegalArgumentException("A Redis URL needs a driver. Add spring-boot-starter-data-redis.");
    }

    /**
     * Returns the {@code host:port} of a URL, which is safe to show.
     *
     * @throws IllegalArgumentException if the URL has another form
     */
    public static String serverOf(String url) {
        return RedisUrl.parse(url).address().toString();
    }

    private static boolean isInstance(Object object, String className) {
        ClassLoader loader = object.getClass().getClassLoader();
        return ClassUtils.isPresent(className, loader)
                && ClassUtils.resolveClassName(className, loader).isInstance(object);
    }

    private static ScriptRunner runner(
            Connector connector,
            @Nullable RedisClusterConfiguration cluster,
            @Nullable RedisSentinelConfiguration sentinels,
            Address single,
            RedisOptions options) {
        Topology topology = new SingleTopology(single);
        if (cluster != null) {
            topology = new ClusterTopology(addresses(cluster.getClusterNodes()), connector);
        } else if (sentinels != null) {
            String name = Objects.requireNonNull(
                    Objects.requireNonNull(sentinels.getMaster()).getName());
            topology = new SentinelTopology(name, addresses(sentinels.getSentinels()), connector);
        }
        return new RoutingScriptRunner(connector, topology, options);
    }

    private static List<Address> addresses(Set<RedisNode> nodes) {
        if (nodes.isEmpty()) {
            throw new IllegalArgumentException("The list of Redis Sentinels or cluster nodes is empty.");
        }
        return nodes.stream()
                .map(node ->
                        new Address(Objects.requireNonNull(node.getHost()), Objects.requireNonNull(node.getPort())))
                .toList();
    }
}
